package facts

import (
	"slices"
	"time"
)

// minMargin is the least time that is read around a part. At a high rate, the margin's records would cover less
// than a target takes to react.
const minMargin = 5 * ReactionTime

// Divide cuts a span into parts whose facts fit in memory. Each reaches into the next by a margin, so that nothing
// brief is seen only in halves. The margin is at least reach.
func (r *Reader) Divide(s Span, reach time.Duration) (parts []Span) {
	for from := s.From; ; {
		margin := max(min(TimeAfter(r.source, from, r.limits.Margin), s.To)-from, minMargin, reach)
		// A part of eight margins keeps the share of the records that are read twice low.
		length := max(min(TimeAfter(r.source, from, r.limits.Part), s.To)-from, 8*margin)
		// The last part may be half as long again, and is then never too short for a verdict.
		if s.To-from <= length+length/2 {
			return append(parts, Span{from, s.To})
		}
		parts = append(parts, Span{from, from + length + margin})
		from += length
	}
}

// Part is the facts of a part of a long run. Beside the records of that time, it has those around the start of its
// phase, those of the end of the baseline, and the serial runs.
type Part struct {
	*Excerpt
	// Horizon comes after the end of every request of the part. Later records are mostly missing.
	Horizon Time
}

// ReadPart reads a part of the phase that began at phaseStart. Each of its requests has all the calls that name
// it, however late those came.
func (r *Reader) ReadPart(part Span, phaseStart Time, reach time.Duration) *Part {
	picked := pickFrom(r.source)
	horizon := r.addAround(picked, part, reach)
	r.addNamesakes(picked)
	r.addAround(picked, Span{phaseStart, phaseStart}, reach)

	baseline := r.Baseline.Clip(Until(part.To))
	baseline.From = max(baseline.From, min(timeBefore(r.source, baseline.To, r.limits.Baseline), part.From))
	r.addAround(picked, baseline, 0)
	if len(r.SerialRuns) > 0 {
		picked.add(Since(r.SerialRuns[0].Start), Since(r.SerialRuns[0].Start))
	}

	p := &Part{picked.read(r.History.Traffic), horizon}
	p.Baseline, p.Faults, p.partOf = baseline, r.Faults, r
	for i, traffic := range p.Traffic {
		// A traffic this rare has few enough requests to learn from all of the baseline.
		if traffic.Baseline().Requests < MinSample {
			traffic.baseline = r.Traffic[i].Baseline()
		}
	}
	return p
}

// MayLackRepeats reports whether this is a part that need not have the repeats of its writes through a proxy.
// Those of a write that names no request are known only by their content, and may come at any time.
func (r *Run) MayLackRepeats(proxy string) bool {
	return r.partOf != nil && r.partOf.unnamedTrouble[proxy]
}

// addAround widens a span to the lives of its requests and by the margins, adds that, and returns where it ends.
// So a call in the span finds all the requests that may have made it.
func (r *Reader) addAround(picked *pickedRecords, s Span, reach time.Duration) (end Time) {
	wide, least := picked.lives(s), max(minMargin, reach)
	wide.From = min(wide.From-least, timeBefore(r.source, wide.From, r.limits.Margin))
	wide.To = max(wide.To+least, TimeAfter(r.source, wide.To, r.limits.Margin))
	picked.add(wide, picked.lives(wide))
	return wide.To
}

// addNamesakes adds the earlier requests that the calls name, and then every call that names one of the requests.
func (r *Reader) addNamesakes(p *pickedRecords) {
	requests, calls := p.source.AllRequests(), p.source.AllCalls()
	latest, earlier := -1, []int{}
	for index := range p.requests {
		latest = max(latest, index)
	}
	for _, call := range p.calls {
		for _, id := range call.Requests {
			if id >= 1 && id-1 < latest && p.requests[id-1] == nil {
				earlier = append(earlier, id-1)
			}
		}
	}
	slices.Sort(earlier) // An archive reads neighbours at once.
	for _, index := range earlier {
		p.requests[index] = new(*requests.At(index))
	}

	blocks := map[int]bool{}
	for index := range p.requests {
		for _, n := range r.namedIn[index/block] {
			blocks[n] = true
		}
	}
	picked := func(id int) bool { return p.requests[id-1] != nil }
	for n := range blocks {
		for index := n * block; index < min((n+1)*block, calls.Len()); index++ {
			if p.calls[index] == nil && slices.ContainsFunc(calls.At(index).Requests, picked) {
				p.calls[index] = new(*calls.At(index))
			}
		}
	}
}
