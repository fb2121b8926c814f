package audit

import (
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
)

// Retries is how failed calls were repeated.
type Retries struct {
	// Attempts include the first.
	Attempts int `json:"attempts"`
	// AtLeast means that a breaker or the traffic's timeout may have cut them short.
	AtLeast bool `json:"at_least,omitempty"`
	// Background means that they went on after the request was answered, as an outbox's do, so that none is known to be the last.
	Background bool `json:"background,omitempty"`
	// Pauses are the medians before the second attempt, the third and so on.
	Pauses []Duration `json:"pauses_ms,omitempty"`
	// Amplification is calls per request, over the baseline's, before any breaker opened.
	Amplification float64 `json:"amplification"`
}

// series returns the longest series of attempts of each request that had the target to itself, in order.
func (e *excerpt) series() (longest []facts.Series) {
	alone := e.oneAtATime().Clip(e.faulted)
	if s := e.streak(); s.opened() && e.countable() {
		alone.To = min(alone.To, s.quiet[0].From) // What follows are probes.
	}
	for _, series := range e.Attempts(alone, e.chosen, alone.To).Series {
		switch last := len(longest) - 1; {
		case !slices.ContainsFunc(series.Calls, func(c *facts.Call) bool { return c.Hit }):
		case last < 0 || series.Request == nil || longest[last].Request != series.Request:
			longest = append(longest, series)
		case series.Attempts > longest[last].Attempts:
			longest[last] = series
		}
	}
	return longest
}

// mostAttempts trusts the first series, and a higher count only if it came twice: a budget or a breaker takes attempts
// from later requests, and a call made in the background can add one.
func mostAttempts(all []facts.Series) int {
	most, times := 0, map[int]int{}
	for i, series := range all {
		times[series.Attempts]++
		if i == 0 || times[series.Attempts] > 1 {
			most = max(most, series.Attempts)
		}
	}
	return most
}

func (e *excerpt) countAttempts(r *Reaction) {
	all := e.series()
	for _, series := range all {
		r.Replays = max(r.Replays, series.Replays())
	}
	// A client library replays a call that was cut on a reused connection, and on a busy machine so late that it looks
	// like a retry. A request that had only new connections leaves no doubt.
	if certain := slices.DeleteFunc(slices.Clone(all), e.mayHaveReplays); len(certain) > 0 {
		all = certain
	}
	r.Attempts = mostAttempts(all)
	var pauses []time.Duration
	for _, series := range all {
		for pause := range e.Pauses(series) {
			pauses = append(pauses, pause.Length())
		}
	}
	if r.Attempts > 1 {
		r.Pause = Duration(facts.Sorted(pauses).Min())
	}
}

func (e *excerpt) mayHaveReplays(series facts.Series) bool {
	return slices.ContainsFunc(series.Calls, func(c *facts.Call) bool { return c.Ending == facts.Cut && e.original(c).Reused })
}

// retries reads a step in which every call failed. It is nil if no request's calls could be counted.
func (e *excerpt) retries(reaction Reaction) *Retries {
	if !e.countable() {
		return nil
	}
	all, background := e.series(), e.retriesInBackground()
	if len(all) == 0 {
		if background {
			return &Retries{Attempts: 1, AtLeast: true, Background: true, Amplification: 1}
		}
		return nil
	}
	// The request on which a breaker opened may have had more attempts to make.
	opened := reaction.StoppedAfter > 0
	r := &Retries{Background: background, AtLeast: background || opened && len(all) == 1 || all[0].Request != nil && !all[0].Request.Answered()}
	if opened && len(all) > 1 {
		all = all[:len(all)-1]
	}
	r.Attempts = max(mostAttempts(all), 1)
	if e.subject.Healthy.Background {
		r.Background = r.Attempts > 1 || reaction.Repeat != nil && reaction.Repeat.Seen
		r.AtLeast = r.Background
	}
	attempts, byRetry := 0, make([][]time.Duration, r.Attempts-1)
	for _, series := range all {
		attempts += series.Attempts
		for i, pause := range slices.Collect(e.Pauses(series)) {
			if i < len(byRetry) {
				byRetry[i] = append(byRetry[i], pause.Length())
			}
		}
	}
	for _, pauses := range byRetry {
		r.Pauses = append(r.Pauses, Duration(facts.Sorted(pauses).Median()))
	}
	r.Amplification = math.Round(facts.Ratio(attempts, len(all))*10) / 10
	return r
}

// retriesInBackground reports whether more than a stray failed call came after its request was answered.
func (e *excerpt) retriesInBackground() bool {
	late, struck := 0, e.struck()
	for _, call := range struck {
		afterwards := call.Attribution == facts.NoRequest || call.Attribution.Certain() && call.From > call.Request.End
		if afterwards && e.subject.operations[call.Route.Name] {
			late++
		}
	}
	return late > max(len(struck)/10, 1) && !e.subject.opaque() && !e.subject.Healthy.Background && !e.subject.Healthy.Cached
}

// addShieldedRetries reads steps in which only the first request's calls were meant to fail, and a healthy request
// followed each to keep the breaker closed. It leaves the count as it was unless that went as planned.
func (s *subject) addShieldedRetries(e *excerpt) {
	requests, failures := e.requests(), e.struck()
	shields := len(requests) - 1
	if shields < 1 || len(failures) != shields || len(e.calls()) != 2*shields || !requests[0].Answered() || slices.ContainsFunc(requests[1:], failed) {
		return
	}
	s.Retries = &Retries{Attempts: len(failures), Amplification: float64(len(failures))}
	for pause := range e.Pauses(facts.Series{Calls: failures}) {
		s.Retries.Pauses = append(s.Retries.Pauses, Duration(pause.Length()))
	}
}
