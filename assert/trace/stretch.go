package trace

import (
	"cmp"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// stretch is the facts of some time of a run. Its methods take and give indexes into the whole history.
type stretch struct {
	*facts.Excerpt
	span    facts.Span
	periods []*period
	// requests is by Index. One that was never sent is nil.
	requests []*facts.Request
	// wentWithout has the requests that called a dependency, and got no good answer from it.
	wentWithout map[*facts.Request]bool
}

func readStretch(h *history.History, span facts.Span) *stretch {
	s := &stretch{Excerpt: facts.ReadExcerpt(h, recorded(span)), span: span, wentWithout: map[*facts.Request]bool{}}
	s.requests = make([]*facts.Request, len(s.RequestIndexes))
	s.add(s.Run)
	for _, serial := range h.SerialRuns {
		if run := s.Serial(serial.Phase); run != nil {
			s.add(run)
		}
	}
	return s
}

func (s *stretch) add(run *facts.Run) {
	s.periods = append(s.periods, periodsOf(run, s.CallIndexes)...)
	for _, request := range run.Requests {
		s.requests[request.Index] = request
	}
	for _, d := range dependenciesOf(run) {
		s.findWentWithout(d)
	}
}

func dependenciesOf(run *facts.Run) (all []*facts.Dependency) {
	for _, proxy := range run.Proxies {
		if !proxy.Inbound {
			all = append(all, run.Dependency(facts.Selection{Proxy: proxy.Name}))
		}
	}
	return all
}

func (s *stretch) findWentWithout(d *facts.Dependency) {
	failed := map[*facts.Request]bool{}
	for _, call := range d.Calls {
		if call.Attribution == facts.ByID && !call.Succeeded && call.From < call.Request.End {
			failed[call.Request] = true
		}
	}
	for _, call := range d.Calls {
		if call.Succeeded {
			delete(failed, call.Request)
		}
	}
	for request := range failed {
		s.wentWithout[request] = true
	}
}

// request is nil for one that was never sent.
func (s *stretch) request(index int) *facts.Request {
	if place, found := slices.BinarySearch(s.RequestIndexes, index); found {
		return s.requests[place]
	}
	return nil
}

func (s *stretch) fellBack(request *facts.Request) bool {
	if request == nil || !request.Served() {
		return false
	}
	return s.wentWithout[request] || len(request.Traffic.Baseline().Times) > 0 && !request.Usual()
}

func (s *stretch) callsOf(request *facts.Request) []Call {
	if request == nil {
		return nil
	}
	calls := s.periodAt(request.Due).callsOf(request)
	slices.SortStableFunc(calls, func(a, b Call) int { return cmp.Compare(a.Start, b.Start) })
	return calls
}

// behind gives the request that made a call or, if that is not known, the call with its retries.
func (s *stretch) behind(index int, record *history.Call) (*facts.Request, []Call) {
	p := s.periodAt(record.Start)
	d := p.run.Dependency(facts.Selection{Proxy: record.Proxy})
	is := func(w *facts.Wire) bool { return s.CallIndexes[w.Index] == index }
	for _, call := range slices.Backward(d.Begun(facts.Until(record.Start + 1))) {
		switch {
		case !is(call.Wire) && !slices.ContainsFunc(call.Statements(), is):
		case call.Request != nil:
			return call.Request, nil
		default:
			return nil, p.seriesWith(d, call)
		}
	}
	// It is a login or housekeeping that went well.
	return nil, []Call{{Index: index, Span: recorded(p.run.Close(record.Life())), Link: ByTiming, Succeeded: true}}
}

func (s *stretch) healthy(like *facts.Request) *facts.Request {
	if like == nil {
		return nil
	}
	run := s.periodAt(like.Due).run
	dependencies := dependenciesOf(run)
	var usual, calling []*facts.Request
	for other := range run.DueIn(run.Baseline, run.Select(like.Traffic.Name)) {
		if other == like || !other.Served() || s.fellBack(other) {
			continue
		}
		usual = append(usual, other)
		if slices.ContainsFunc(dependencies, func(d *facts.Dependency) bool { return d.Called(other) }) {
			calling = append(calling, other)
		}
	}
	if len(calling) > 0 {
		usual = calling
	}
	if len(usual) == 0 {
		return nil
	}
	slices.SortStableFunc(usual, func(a, b *facts.Request) int { return cmp.Compare(a.Took, b.Took) })
	return usual[len(usual)/2]
}

func (s *stretch) periodAt(t history.Time) *period {
	for _, p := range slices.Backward(s.periods) {
		if p.window.From <= t {
			return p
		}
	}
	return s.periods[0]
}

func recorded(s facts.Span) history.Span { return history.Span{Start: s.From, End: s.To} }
