package trace

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// period is a phase; the first has the warm-up too. How far timing can be trusted is settled for each, as the checks settle it.
type period struct {
	run *facts.Run
	// callIndexes give the index in the history for each Index in the run.
	callIndexes []int
	// window is when its requests were due, and conditionsEnd when its faults changed.
	window        facts.Span
	conditionsEnd facts.Time
	readings      map[*facts.Dependency]*reading
}

// reading is what is known of one dependency's calls in a period.
type reading struct {
	ownerOf  func(*facts.Call) *facts.Request
	attempts *facts.Attempts
}

func periodsOf(run *facts.Run, callIndexes []int) []*period {
	var periods []*period
	add := func(window facts.Span, conditionsEnd facts.Time) {
		periods = append(periods, &period{run, callIndexes, window, conditionsEnd, map[*facts.Dependency]*reading{}})
	}
	if len(run.Phases) == 0 {
		add(facts.Always, run.End)
	}
	for i, phase := range run.Phases {
		window := facts.Since(phase.Start)
		if i+1 < len(run.Phases) {
			window.To = run.Phases[i+1].Start
		}
		if i == 0 && len(run.Requests) > 0 {
			window.From = min(window.From, run.Requests[0].Due)
		}
		add(window, run.ConditionsEnd(i))
	}
	return periods
}

func (p *period) read(d *facts.Dependency) *reading {
	if p.readings[d] == nil {
		p.readings[d] = &reading{
			ownerOf:  d.Owners(facts.Span{From: p.window.From, To: p.conditionsEnd}),
			attempts: d.Attempts(p.window, p.run.Select(), p.conditionsEnd),
		}
	}
	return p.readings[d]
}

func (p *period) callsOf(request *facts.Request) (calls []Call) {
	for _, proxy := range p.run.Proxies {
		d := p.run.Dependency(facts.Selection{Proxy: proxy.Name})
		var series []facts.Series
		for _, s := range p.read(d).attempts.Series {
			if s.Request == request {
				series = append(series, s)
			}
		}
		places := p.placesIn(series...)
		var found []Call
		for _, call := range d.Calls {
			// The proxy in front of the target carries the request itself, which is news only if a fault hit it there.
			if link := p.link(d, call, request); link != "" && (!d.Inbound || call.Hit) {
				found = append(found, p.describe(call, link, places[call]))
			}
		}
		calls = append(calls, withoutBystanders(found)...)
	}
	return calls
}

// withoutBystanders drops the doubtful calls to a dependency that began while the request waited for one of its own.
// Those are nearly always other requests', such as their logins to a database that hangs.
func withoutBystanders(calls []Call) (kept []Call) {
	var busyUntil history.Time
	for _, call := range calls {
		if call.Link != Possibly {
			busyUntil = max(busyUntil, call.End)
		} else if call.Start < busyUntil {
			continue
		}
		kept = append(kept, call)
	}
	return kept
}

// link is empty for a call that the request did not make.
func (p *period) link(d *facts.Dependency, call *facts.Call, request *facts.Request) Link {
	life := request.Life()
	switch {
	case d.Opaque && call.From < life.From && heldDuring(d, call, life):
		return Possibly // a connection from a pool
	case call.Attribution == facts.ByID:
		for named := range d.Named(call.Wire) {
			if named == request {
				return ByID
			}
		}
	case call.From < life.From, call.From > life.To, call.Attribution == facts.NoRequest, !d.Callers.Has(request):
	case p.read(d).ownerOf(call) == request:
		return ByTiming
	case p.read(d).ownerOf(call) == nil:
		return Possibly
	}
	return ""
}

func heldDuring(d *facts.Dependency, call *facts.Call, life facts.Span) bool {
	return slices.ContainsFunc(call.Holds(), func(hold history.Hold) bool { return d.Close(hold.Span).Overlaps(life) })
}

// seriesWith gives a call that has no request, with the other attempts at the same thing.
func (p *period) seriesWith(d *facts.Dependency, call *facts.Call) (calls []Call) {
	series := facts.Series{Calls: []*facts.Call{call}}
	for _, s := range p.read(d).attempts.Series {
		if slices.Contains(s.Calls, call) {
			series = s
		}
	}
	places := p.placesIn(series)
	for _, each := range series.Calls {
		calls = append(calls, p.describe(each, ByTiming, places[each]))
	}
	return calls
}

// placesIn gives each call of the series its attempt and its pause.
func (p *period) placesIn(all ...facts.Series) map[*facts.Call]Call {
	places := map[*facts.Call]Call{}
	for _, series := range all {
		attempt := 0
		for _, call := range series.Calls {
			if call.Attempt() && series.Attempts > 1 {
				attempt++
				places[call] = Call{Attempt: attempt, Attempts: series.Attempts}
			}
		}
		for pause := range p.run.Pauses(series) {
			place := places[pause.Retry]
			place.Pause, place.RetryAfter = recorded(pause.Span), pause.Asked
			places[pause.Retry] = place
		}
	}
	return places
}

var effects = map[facts.Effect]history.Effect{facts.Applied: history.Applied, facts.NoEffect: history.NoEffect}

func (p *period) describe(call *facts.Call, link Link, place Call) Call {
	place.Index, place.Span, place.Link, place.Succeeded = p.callIndexes[call.Index], recorded(call.Span), link, call.Succeeded
	for _, w := range call.Statements() {
		place.Statements = append(place.Statements, Call{Index: p.callIndexes[w.Index], Span: recorded(w.Span), Link: link, Succeeded: w.Succeeded})
	}
	if len(place.Statements) > 0 {
		place.Commit = effects[call.Committed()]
	}
	return place
}
