package facts

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Shown is what a sample says of a claim.
type Shown uint8

// The answers of a sample.
const (
	Unclear Shown = iota
	Yes
	No
)

const (
	// timerGrain is the least difference between pauses that timers and scheduling do not explain.
	timerGrain = 3 * time.Millisecond
	// MinSample is the fewest requests that a percentile, a share or a change of state is read from. With fewer, one
	// odd request would decide it.
	MinSample = 10
)

// Backoff holds the pauses that the target chose itself, in the complete series that no stall of the runner disturbed.
type Backoff struct {
	// ByRetry[0] are the pauses before second attempts, and so on.
	ByRetry []Durations
	// First and Last are those of the series with two pauses or more.
	First, Last Durations
	// Disturbed is the longest that the runner stalled in a series that was left out for it.
	Disturbed time.Duration

	// noise is how much the time from a request to its first call varies. Scheduling does as much to a pause.
	noise time.Duration
	gains []time.Duration
	// flat counts the series that did not grow.
	flat int
}

// Backoff measures the pauses.
func (a *Attempts) Backoff() Backoff {
	var b Backoff
	var leads []time.Duration
	for _, series := range a.Series {
		stalled := a.RunnerStalled(series.Life)
		b.Disturbed = max(b.Disturbed, stalled)
		switch {
		case series.Attempts < 2:
		case series.Request == nil:
			b.add(a.undisturbedPauses(series))
		case series.Complete && stalled == 0:
			leads = append(leads, series.Calls[0].From-series.Life.From)
			b.add(slices.Collect(a.Pauses(series)))
		}
	}
	for _, pauses := range append([]Durations{b.First, b.Last}, b.ByRetry...) {
		slices.Sort(pauses)
	}
	b.noise = Sorted(leads).spread(0.2)
	return b
}

// undisturbedPauses is for work in the background, which may be tried for as long as the fault lasts. It stops at the
// first pause of which the runner lost over a tenth, which is too much to tell whether it grew.
func (a *Attempts) undisturbedPauses(series Series) (pauses []Pause) {
	for pause := range a.Pauses(series) {
		if a.RunnerStalled(pause.Span) > pause.Length()/10 {
			break
		}
		pauses = append(pauses, pause)
	}
	return pauses
}

func (b *Backoff) add(pauses []Pause) {
	if asked := slices.IndexFunc(pauses, func(p Pause) bool { return p.Asked > 0 }); asked >= 0 {
		pauses = pauses[:asked]
	}
	for i, pause := range pauses {
		if i == len(b.ByRetry) {
			b.ByRetry = append(b.ByRetry, nil)
		}
		b.ByRetry[i] = append(b.ByRetry[i], pause.Length())
	}
	if len(pauses) < 2 {
		return
	}
	first, last := pauses[0].Length(), pauses[len(pauses)-1].Length()
	b.First, b.Last, b.gains = append(b.First, first), append(b.Last, last), append(b.gains, last-first)
	if !grew(first, last) {
		b.flat++
	}
}

// grew asks for a quarter, which is half of what the mildest backoff in common use adds.
func grew(first, last time.Duration) bool { return last >= first*5/4 && last >= first+timerGrain }

// Grows tells whether last pauses are longer than first ones, beyond what jitter could do by chance.
func (b Backoff) Grows() Shown { return cmp.Or(b.growsAcrossSeries(), b.growsStepByStep()) }

// growsStepByStep decides on a few long series, such as one job that is tried without end.
func (b Backoff) growsStepByStep() Shown {
	// Random pauses each grow by a quarter four times in a row about once in 1,000.
	const steps = 4
	if len(b.ByRetry) <= steps {
		return Unclear
	}
	first, growing := b.ByRetry[0].Median(), true
	for i := range steps {
		growing = growing && grew(b.ByRetry[i].Median(), b.ByRetry[i+1].Median())
	}
	switch {
	case growing:
		return Yes
	case !slices.ContainsFunc(b.ByRetry, func(d Durations) bool { return grew(first, d.Max()) || grew(d.Min(), first) }):
		return No
	}
	return Unclear
}

func (b Backoff) growsAcrossSeries() Shown {
	n := len(b.gains)
	if n < 2 {
		return Unclear
	}
	gain, margin := Sorted(b.gains).mean()
	first, _ := b.First.mean()
	// The mildest backoff in common use grows by half at each step.
	mildest := time.Duration(float64(first) * min(1, math.Pow(1.5, float64(len(b.ByRetry)-1))-1))
	switch {
	case grew(b.First.Median(), b.Last.Median()) && (gain > margin || b.Last.exceed(b.First)):
		return Yes
	case n >= MinSample && b.flat*10 >= n*9, !grew(first, first+gain) && gain+margin < max(mildest, timerGrain):
		return No
	}
	return Unclear
}

// JitterSample returns the pauses of the retry that shows jitter best: the longest of which there are enough.
func (b Backoff) JitterSample() Durations {
	var best Durations
	for _, pauses := range b.ByRetry {
		if len(pauses) >= min(MinSample, len(b.ByRetry[0])) && pauses.Median() >= best.Median() {
			best = pauses
		}
	}
	return best
}

// Varies tells whether pauses differ between requests, beyond what scheduling could do.
func (b Backoff) Varies() Shown {
	pauses := b.JitterSample()
	// The least jitter in common use is a tenth, whose middle values spread by more than 4%.
	least := max(pauses.Median()/25, timerGrain)
	switch n := len(pauses); {
	case n < MinSample/2:
		return Unclear
	case pauses.spread(0.2) >= least+4*b.noise:
		return Yes
	case pauses.Median() > timerGrain/2 && pauses.Median() < 4*timerGrain && pauses.spread(0.2) >= pauses.Median()/4:
		// Pauses this short cannot spread by more than timers do.
		return Unclear
	case pauses.spread(0) < least/2, n >= MinSample && (pauses.spread(0.1) < least || pauses.spread(0.2) < least/2):
		return No
	case n >= 2*MinSample && pauses.Median()-pauses.Quantile(0.1) < least/3:
		// Scheduling only lengthens pauses, so the shorter half shows the target's own choice best.
		return No
	}
	return Unclear
}
