package audit

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// Recovery is the longest time from the end of a fault until requests were served and made their calls again.
type Recovery struct {
	Seen  bool     `json:"seen"`
	After Duration `json:"after_ms"`
	// From is the title of the fault that it followed.
	From string `json:"from"`

	proof assert.Evidence
}

// healthyRun counts the last requests that were served with the dependency's help, and tells when the first was sent.
// Only those count that were sent after the last trouble was over, since it may hand a dead connection back to a pool.
func (e *excerpt) healthyRun() (count int, since facts.Time) {
	if e.subject.Healthy.Background {
		return e.healthyWork()
	}
	successes := e.Successes(e.window)
	var troubleEnded facts.Time
	for _, request := range e.requests() {
		helped := successes.Own(request) || successes.Claim(request)
		if e.subject.hidden() {
			helped = e.connected() && (len(e.subject.bodies) > 1 || slices.Contains(e.subject.bodies, request.Response.Body))
		}
		switch {
		case request.Outcome == facts.Pending && request.Fast():
		case helped && !failed(request):
			if request.Sent >= troubleEnded {
				count++
			}
			if count == 1 {
				since = request.Sent
			}
		case helped && e.step.Purpose == history.StepReaction: // Its call got through, so it failed of something else.
		case e.subject.Healthy.Cached && !e.Called(request) && !failed(request):
		default:
			count, troubleEnded = 0, max(troubleEnded, request.End)
		}
	}
	return count, since
}

func (e *excerpt) healthyWork() (count int, since facts.Time) {
	for _, call := range e.calls() {
		switch {
		case call.Troubled:
			count = 0
		case count == 0:
			count, since = 1, call.From
		default:
			count++
		}
	}
	return count, since
}

// connected reports whether the target has had a raw connection in this step that no fault ended.
func (e *excerpt) connected() bool {
	return slices.ContainsFunc(e.Calls, func(c *facts.Call) bool {
		return c.To >= e.window.From && c.Ending != facts.Cut && c.Ending != facts.UpstreamFailed
	})
}

func (e *excerpt) replicaMissing() bool {
	s := e.subject
	if len(s.members()) == 1 || s.hidden() {
		return false
	}
	return slices.ContainsFunc(append([]string{s.dependency.Proxy}, s.Replicas...), func(replica string) bool {
		return !slices.ContainsFunc(e.calls(), func(c *facts.Call) bool { return c.Succeeded && e.original(c).Proxy == replica })
	})
}

// stuck reports whether the calls show why requests are not healthy: a dead connection was used again, the old address
// was tried to the end, or no call got through any more although no breaker is known to hold them back.
func (e *excerpt) stuck() bool {
	lastThird, getsThrough := e.window.To-e.window.Length()/3, false
	for _, call := range e.Begun(facts.Since(lastThird)) {
		if call.Hit && e.fault == DNSMoved {
			return true
		}
		getsThrough = getsThrough || call.Succeeded && !call.Hit
	}
	struck := map[uint64]int{}
	for _, call := range e.struck() {
		struck[e.original(call).Conn]++
		if e.fault == SilentDrop && struck[e.original(call).Conn] > 1 && call.From > lastThird {
			return true
		}
	}
	return !getsThrough && !e.subject.Breaker.Opened()
}

// settled tells whether requests were healthy at the end of a step, in spite of its fault. It is nil if they were not,
// and the fault does not explain that.
func (e *excerpt) settled() *Recovery {
	count, since := e.healthyRun()
	if count < min(facts.MinCallers, max(e.subject.Healthy.Callers*facts.MinCallers/max(e.subject.Healthy.Requests, 1), 1)) {
		if !e.stuck() {
			return nil
		}
		return &Recovery{After: Duration(e.window.Length()), From: e.fault.Title()}
	}
	return &Recovery{Seen: true, After: Duration(since - e.window.From), From: e.fault.Title()}
}

func (s *subject) addRecovery(e *excerpt, afterBurst bool) {
	r := Recovery{Seen: e.step.Succeeded, After: Duration(e.window.Length()), From: e.fault.Title()}
	if count, since := e.healthyRun(); r.Seen && count > 0 {
		r.After = Duration(since - e.window.From)
	}
	if !r.Seen {
		// The audit may have been ended for another reason, or still be waiting.
		if e.whole.Ending != NotRecovered {
			return
		}
		if requests := e.requests(); len(requests) > 0 {
			r.proof = e.proof(requests[len(requests)-1])
		}
	}
	if r.Seen && afterBurst {
		return // The time that it takes to work off the audit's own requests is no recovery from a fault.
	}
	if s.Recovery == nil || !r.Seen || s.Recovery.Seen && r.After > s.Recovery.After {
		s.Recovery = &r
	}
	s.addCachedError(e)
}

// addCachedError looks for requests that got the dependency's error from a cache, once the fault was over.
func (s *subject) addCachedError(e *excerpt) {
	// A shorter time spares the dependency a stampede, and costs users little.
	const noticeable = 500 * time.Millisecond
	i := slices.IndexFunc(s.Reactions, func(r Reaction) bool { return r.Fault == e.fault })
	if i < 0 || !s.Healthy.Cached || s.Breaker.Opened() || !slices.Contains([]Fault{Unavailable, Throttled, NotFound}, e.fault) {
		return
	}
	for _, request := range e.requests() {
		after := request.Sent - e.window.From
		if failed(request) && !e.Called(request) && request.Response.Status == s.Reactions[i].Status && after >= noticeable {
			s.Reactions[i].Outlived = Duration(after)
		}
	}
}

// Failover is what became of requests while one replica was in trouble and the others were not.
type Failover struct {
	Down     string   `json:"down"`
	Reaction Reaction `json:"reaction"`
	// Settled means that in the end requests were served by the others, from After on.
	Settled bool     `json:"settled"`
	After   Duration `json:"after_ms"`
}

// findStandbys adds the dependencies that no healthy request calls, and that took over the subject's calls in a step.
func (s *subject) findStandbys(h *history.History, step history.Step) {
	span, counts := spanOf(phaseOf(h, step)), map[string]int{}
	for i := range h.Calls {
		call := &h.Calls[i]
		if span.Has(call.Start) && call.Forwarded && slices.Contains(s.unused, call.Proxy) && s.operations[call.Operation()] &&
			(!s.Healthy.Traced || len(call.Requests) > 0) {
			counts[call.Proxy]++
		}
	}
	for _, proxy := range s.unused {
		if counts[proxy] >= facts.MinCallers && !slices.Contains(s.Standbys, proxy) {
			s.Standbys = append(slices.Clip(s.Standbys), proxy)
		}
	}
}

func (s *subject) addFailover(h *history.History, step history.Step) {
	s.findStandbys(h, step)
	if len(s.members()) == 1 {
		return
	}
	e := s.excerpt(h, step)
	count, since := e.healthyRun()
	f := Failover{Down: step.Other, Reaction: e.reaction(), Settled: count >= facts.MinSample || count > 0 && count == len(e.requests())}
	if f.Settled && f.Reaction.Failed > 0 {
		f.After = Duration(since - e.window.From)
	}
	if f.Reaction.Requests > 0 {
		s.Failovers = append(s.Failovers, f)
	}
}
