package audit

import (
	"slices"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// excerpt is one step of an audit as a run of its own: the subject's baseline, and the step. Its facts are those that
// a check would have, were the step a scenario. The proxies of one dependency count as its replicas.
type excerpt struct {
	*facts.Dependency
	subject *subject
	step    history.Step
	fault   Fault
	// faulted is the time of the step, and window also that of the steps that continue it.
	faulted, window facts.Span
	chosen          facts.TrafficSet
	otherTrouble    []facts.Span

	records, whole *history.History
	// requestAt and callAt give the place in the whole history of each record.
	requestAt, callAt []int
}

// phaseOf gives a phase that is still running the end of the recording.
func phaseOf(h *history.History, step history.Step) history.Phase {
	i := slices.IndexFunc(h.Phases, func(p history.Phase) bool { return p.Name == step.Phase })
	if i < 0 {
		return history.Phase{Name: step.Phase}
	}
	phase := h.Phases[i]
	if phase.End == 0 {
		phase.End = h.End
	}
	return phase
}

func spanOf(phase history.Phase) facts.Span { return facts.Span{From: phase.Start, To: phase.End} }

// excerpt reads steps that follow each other. With none, its window is the baseline.
func (s *subject) excerpt(h *history.History, steps ...history.Step) *excerpt {
	records := &history.History{
		Ending: history.Completed, Proxies: h.Proxies, Faults: h.Faults, Workers: h.Workers, Deaths: h.Deaths,
		Stalls: h.Stalls, Starvations: h.Starvations, Phases: []history.Phase{s.baseline},
		Traffic: slices.DeleteFunc(slices.Clone(h.Traffic), func(t history.Traffic) bool { return t.Kind == history.ObservedTraffic }),
	}
	e := &excerpt{subject: s, records: records, whole: h, faulted: spanOf(s.baseline), window: spanOf(s.baseline)}
	for i, step := range steps {
		phase := phaseOf(h, step)
		phase.Baseline = false
		if i == 0 {
			e.step, e.fault, e.faulted, e.window = step, Fault(step.Fault), spanOf(phase), spanOf(phase)
		}
		records.Phases, e.window.To = append(records.Phases, phase), phase.End
	}
	records.End = e.window.To
	e.copyCalls(e.copyRequests())
	e.otherTrouble = e.findOtherTrouble()
	run := facts.Read(records)
	e.Dependency = run.Dependency(facts.Selection{Proxy: s.dependency.Proxy})
	e.chosen = run.SelectFunc(func(t *facts.Traffic) bool { return t.Name == s.Traffic })
	return e
}

func (e *excerpt) covers(t facts.Time) bool {
	return e.window.Has(t) || spanOf(e.subject.baseline).Has(t)
}

// copyRequests returns their new IDs by their old ones. Background work is read without them, by what its calls ask for.
func (e *excerpt) copyRequests() map[int]int {
	// An excerpt is read many times a second, and a few pages show the wording of all.
	const leastBodies, mostBytes = 3, 64 << 10
	ids, bytes := map[int]int{}, 0
	for i := range e.whole.Requests {
		if e.subject.Healthy.Background || !e.covers(e.whole.Requests[i].Due) {
			continue
		}
		request := e.whole.Requests[i]
		switch {
		case !slices.ContainsFunc(e.records.Traffic, func(t history.Traffic) bool { return t.Name == request.Traffic }):
			continue
		case request.End > e.window.To:
			request.End, request.Outcome, request.Response = 0, history.Pending, nil
		case request.Response != nil && !e.window.Has(request.Due):
			bytes += len(request.Response.Body)
			if bytes > mostBytes && len(ids) >= leastBodies {
				request.Response = &history.Response{Status: request.Response.Status, Partial: true}
			}
		}
		ids[request.ID] = len(ids) + 1
		request.ID = len(ids)
		e.records.Requests, e.requestAt = append(e.records.Requests, request), append(e.requestAt, i)
	}
	return ids
}

func (e *excerpt) copyCalls(ids map[int]int) {
	s, members := e.subject, e.subject.members()
	heads := map[*history.Head]*history.Head{}
	for i := range e.whole.Calls {
		original := &e.whole.Calls[i]
		// A raw connection that was opened earlier may carry the calls of this step.
		carriedOver := s.opaque() && original.Start < e.window.From && (original.End == 0 || original.End > e.window.From)
		if !carriedOver && !e.covers(original.Start) || original.Head == nil || !slices.Contains(members, original.Proxy) {
			continue
		}
		call := *original
		call.Requests = nil
		for _, id := range original.Requests {
			if ids[id] != 0 {
				call.Requests = append(call.Requests, ids[id])
			}
		}
		if !s.Healthy.Background && len(call.Requests) == 0 && len(original.Requests) > 0 {
			continue // It is left over from an earlier step.
		}
		head, known := heads[call.Head]
		if !known {
			head = s.headInExcerpt(call.Head)
			heads[call.Head] = head
		}
		if head == nil || s.Healthy.TraceHeader != "" && len(original.Requests) == 0 && head.Statement == nil {
			continue
		}
		call.Head = head
		e.records.Calls, e.callAt = append(e.records.Calls, cutOff(call, e.window.To)), append(e.callAt, i)
	}
}

// headInExcerpt is nil for a call that the target makes whatever the requests do.
func (s *subject) headInExcerpt(head *history.Head) *history.Head {
	switch {
	case s.polls[head.Operation()], head.Role() == history.Wait:
		return nil
	case head.Proxy == s.dependency.Proxy:
		return head
	}
	renamed := *head
	renamed.Proxy, renamed.Replica = s.dependency.Proxy, head.Proxy
	return &renamed
}

// cutOff gives a call as it was at a moment, so that nothing is read from what the end of a fault did to it.
func cutOff(call history.Call, at facts.Time) history.Call {
	if call.End != 0 && call.End <= at {
		return call
	}
	call.End, call.Outcome = 0, history.CallOpen
	if call.Trouble == nil || len(call.Trouble.Holds) == 0 {
		return call
	}
	trouble := *call.Trouble
	trouble.Holds = nil
	for _, hold := range call.Trouble.Holds {
		if hold.End > at {
			hold.End, hold.Released, call.Status = 0, false, 0
		}
		if hold.Start < at {
			trouble.Holds = append(trouble.Holds, hold)
		}
	}
	call.Trouble = &trouble
	return call
}

// statements is the dependency with a call for each statement of a transaction.
func (e *excerpt) statements() *facts.Dependency {
	return e.Run.Dependency(facts.Selection{Proxy: e.subject.dependency.Proxy, EachStatement: true})
}

// requests are those of the subject's traffic in the window, in the order of sending.
func (e *excerpt) requests() []*facts.Request { return slices.Collect(e.SentIn(e.window, e.chosen)) }

// calls are those that the subject's traffic may have caused in the window.
func (e *excerpt) calls() []*facts.Call { return slices.Collect(e.CausedBy(e.window, e.chosen)) }

// struck are the calls that met the fault.
func (e *excerpt) struck() []*facts.Call {
	return slices.DeleteFunc(e.calls(), func(c *facts.Call) bool { return !c.Hit })
}

// original is the record of a call in the whole history.
func (e *excerpt) original(call *facts.Call) *history.Call {
	return &e.whole.Calls[e.callAt[call.Index]]
}

// oneAtATime is the start of the window, up to the first request that another overlapped.
func (e *excerpt) oneAtATime() facts.Span {
	requests := e.requests()
	for i := 2; i < len(requests); i++ {
		if requests[i].Sent < requests[i-1].End {
			return facts.Span{From: e.window.From, To: requests[i-1].Due}
		}
	}
	return e.window
}

// proof points to a request, which may be nil, and to the first calls that met the fault during it.
func (e *excerpt) proof(request *facts.Request) assert.Evidence {
	const mostCalls = 5
	proof, during := assert.Evidence{Span: history.Span{Start: e.window.From, End: e.window.To}}, e.window
	if request != nil {
		proof.Requests, during.From = []int{e.requestAt[request.Index]}, request.Sent
	}
	for _, call := range e.statements().Begun(during) {
		if call.Hit && len(proof.Calls) < mostCalls && (request == nil || call.Request == nil || call.Request == request) {
			proof.Calls = append(proof.Calls, e.callAt[call.Index])
		}
	}
	return proof
}
