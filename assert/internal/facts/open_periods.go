package facts

import (
	"slices"
	"sort"
)

// OpenPeriod is one time that a breaker was open, with the probes that ended it.
type OpenPeriod struct {
	QuietPeriod
	// Opened is the earliest that it can have opened, if Dated.
	Opened Time
	Dated  bool
	// HalfOpen runs from the first Probe until one succeeded or the breaker opened again. It is empty, and Probe nil,
	// where none was seen.
	HalfOpen Span
	Probe    *Call
	// Closed means that a probe succeeded.
	Closed bool
	// InDoubt means that the worker may only have had no requests, so that its next call was no probe.
	InDoubt bool

	// lastAdmitted is when the last request before it was let through.
	lastAdmitted Time
}

// OpenPeriods are in the order of time.
type OpenPeriods []OpenPeriod

// OpenPeriods covers the whole run. Once one period has shown a breaker, shorter ones are put down to it too.
func (b *Breaker) OpenPeriods() OpenPeriods {
	quiet := b.QuietPeriods(Since(b.Baseline.To))
	if b.Usual.Calling < MinCallers || !slices.ContainsFunc(quiet, QuietPeriod.Open) {
		return nil
	}
	var failures Moments
	for call := range b.MadeFor(Always, b.Callers) {
		if call.Troubled {
			failures = append(failures, call.noticed())
		}
	}
	slices.Sort(failures)
	var periods OpenPeriods
	for _, period := range quiet {
		// Between two probes of one worker, the requests without a call are those of the others.
		betweenProbes := b.Worker != 0 && period.Before != nil && period.Next != nil && failures.In(Span{period.Before.Sent, period.To}) == 0
		if period.Room && !betweenProbes {
			periods = append(periods, b.date(period, failures))
		}
	}
	for i := range periods {
		until := b.End
		if i+1 < len(periods) {
			until = periods[i+1].Opened
		}
		b.findProbes(&periods[i], until)
	}
	return periods
}

// noticed is when the target can have learnt how a call ended. For one that it left connected, that is when it
// answered the request.
func (c *Call) noticed() Time {
	if c.Request != nil && c.Request.End > c.From {
		return min(c.To, c.Request.End)
	}
	return c.To
}

// date takes the first failure after the last admitted request for the one that opened the breaker.
func (b *Breaker) date(quiet QuietPeriod, failures Moments) OpenPeriod {
	p := OpenPeriod{QuietPeriod: quiet, Opened: quiet.From, lastAdmitted: quiet.From}
	p.InDoubt = b.mayBeClosed != nil && b.mayBeClosed(quiet.To)
	if quiet.Before == nil || b.HiddenBy(Span{quiet.Before.Sent, quiet.From}) != nil {
		return p
	}
	p.Dated, p.lastAdmitted, p.Opened = true, quiet.Before.Sent, quiet.Before.Sent
	if i, _ := slices.BinarySearch(failures, p.lastAdmitted); i < len(failures) && failures[i] < quiet.To {
		p.Opened = failures[i]
	}
	return p
}

func (b *Breaker) findProbes(p *OpenPeriod, until Time) {
	if p.Next == nil {
		return
	}
	for call := range b.MadeFor(Span{p.To, max(until, p.To) + b.Lead + ClockSlack}, b.Chosen) {
		if p.Probe == nil {
			p.Probe, p.HalfOpen = call, Span{call.From, max(until, call.From+1)}
		}
		if call.From >= p.HalfOpen.To {
			break
		}
		if end := max(b.Occupied(call).To, call.From+1); call.Succeeded && end <= p.HalfOpen.To {
			p.HalfOpen.To, p.Closed = end, true
		}
	}
}

// Overlap reports whether the breaker may have been open in a span, and so have cut a request's retries short.
func (periods OpenPeriods) Overlap(s Span) bool {
	i := sort.Search(len(periods), func(i int) bool { return max(periods[i].To, periods[i].HalfOpen.From) >= s.From })
	return i < len(periods) && periods[i].lastAdmitted <= s.To
}

// OpenAt reports whether the breaker was open at a moment, or still trying its probes.
func (b *Breaker) OpenAt(t Time) bool {
	for _, p := range slices.Backward(b.OpenPeriods()) {
		if p.From <= t || p.Dated && p.Opened <= t {
			since := b.Signs(Span{p.To, t})
			return p.To >= t || since[Called]+since[Lost] < b.Needed && (!p.Closed || p.HalfOpen.To >= t)
		}
		// Where calls could not be seen before, it is enough that the first requests made none.
		if !p.Dated && b.Signs(Span{t, p.From})[Called] == 0 {
			return true
		}
	}
	return false
}

// Probing is what happened while a breaker was half-open.
type Probing struct {
	// Together is the most probes that were certainly in flight at once.
	Together int
	// Admitted counts the requests that were let through, of which up to Waiting were in flight at once.
	Admitted, Waiting int
	// Pressed means that a request was turned away while one that probed was in flight.
	Pressed bool
}

// Probing describes the half-open time that ended an open period.
func (b *Breaker) Probing(period OpenPeriod) Probing {
	var p Probing
	var probes, admitted []Span
	for call := range b.MadeFor(period.HalfOpen, b.Chosen) {
		busy := b.Occupied(call)
		// A probe that was given up and left connected holds no place.
		if call.Request != nil {
			busy.To = min(busy.To, call.Request.End-ClockSlack)
		}
		if call.takesPlace() {
			probes = append(probes, busy)
		}
	}
	var busyUntil Time
	for _, step := range b.Steps(Span{period.To, period.HalfOpen.To}) {
		if step.Sign == Called {
			admitted, busyUntil = append(admitted, step.Life()), max(busyUntil, step.End)
		}
		p.Pressed = p.Pressed || step.Sign == Quiet && step.Sent < busyUntil
	}
	p.Together, _ = NewGauge(probes).Peak()
	p.Waiting, _ = NewGauge(admitted).Peak()
	// A request that only overlaps a probe seems to have called too.
	p.Together, p.Admitted = max(p.Together, 1), min(len(admitted), len(probes))
	return p
}
