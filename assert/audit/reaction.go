package audit

import (
	"net/http"
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// Reaction is what became of the requests whose calls met one fault.
type Reaction struct {
	Fault Fault `json:"fault"`
	// Injected are the faults as a scenario writes them.
	Injected []string `json:"injected,omitempty"`
	// Latency is what Slow added.
	Latency  Duration `json:"latency_ms,omitempty"`
	Requests int      `json:"requests"`
	// Failed are those that got no answer, or an error status that the baseline did not have.
	Failed int `json:"failed"`
	// Status, Body, Error and Wait are those of the first request that failed, or else of the first.
	// A long Body is cut down to what tells it from the healthy ones.
	Status int      `json:"status,omitempty"`
	Body   string   `json:"body,omitempty"`
	Error  string   `json:"error,omitempty"`
	Wait   Duration `json:"wait_ms"`
	// ExitCode stands for Status where the traffic is a command.
	ExitCode string `json:"exit_code,omitempty"`
	// Longest is the longest wait of a request that had the target to itself. Unanswered means that one never ended.
	Longest    Duration `json:"longest_wait_ms,omitempty"`
	Unanswered bool     `json:"unanswered,omitempty"`
	// Statuses are those of the requests that were served.
	Statuses []int `json:"served_statuses,omitempty"`
	// Changed means that the answer could be told from the healthy ones.
	Changed bool `json:"changed,omitempty"`
	// Attempts is 0 where calls could not be counted.
	Attempts int `json:"attempts"`
	// Replays are repeats, at once, of a call that was cut on a reused connection. They are not attempts.
	Replays int `json:"replays,omitempty"`
	// Pause is the shortest between two attempts.
	Pause Duration `json:"shortest_pause_ms,omitempty"`
	// Duplicates are the further times that one request's write reached the upstream without an unchanged idempotency key.
	Duplicates int `json:"duplicates,omitempty"`
	// StoppedAfter is the number of calls after which requests made none, or 0 if they went on.
	StoppedAfter int `json:"stopped_after,omitempty"`
	// TurnsTo are the dependencies that were called in its place.
	TurnsTo []string `json:"turns_to,omitempty"`

	// Stall is how long the target waited, under a fault that keeps it waiting.
	Stall *Timeout `json:"stall,omitempty"`
	// Repeat is whether a failed call was made again once the fault was lifted, where that was watched for.
	Repeat *Repeat `json:"repeat,omitempty"`
	// Settled is whether and when requests were healthy again, under a fault that the target must get over by itself.
	Settled *Recovery `json:"settled,omitempty"`
	// Lasted is how long requests were served, in a long outage.
	Lasted Duration `json:"lasted_ms,omitempty"`
	// Outlived is how long after the end of the fault a cache still served the error.
	Outlived Duration `json:"outlived_ms,omitempty"`
	// KeptConnection means that a connection which had carried a failed call was used again.
	KeptConnection bool `json:"kept_connection,omitempty"`
	// LeftOpen is how long a call stayed connected after its request was answered.
	LeftOpen Duration `json:"left_open_ms,omitempty"`
	// Partial describes an answer that was served as a success, and is neither a healthy one nor the fallback.
	Partial *Fallback `json:"partial,omitempty"`

	shown *history.Response
	proof assert.Evidence
}

// Fatal reports whether the fault made requests fail, beyond a stray one in ten.
func (r Reaction) Fatal() bool { return r.Failed*10 > r.Requests }

// HonoursRetryAfter reports whether a retry came, and no sooner than the answer had asked.
func (r Reaction) HonoursRetryAfter() bool {
	return r.Fault == Throttled && r.Attempts > 1 && !r.ignoresRetryAfter()
}

func (r Reaction) ignoresRetryAfter() bool {
	return r.Fault == Throttled && r.Attempts > 1 && r.Pause.D() < retryAfter*9/10
}

func (s *subject) addReaction(e *excerpt) {
	if _, known := s.Reaction(e.fault); known {
		return
	}
	r := e.reaction()
	if r.Requests == 0 && (!s.Healthy.Background || len(e.struck()) == 0) || e.fault == DNSTimeout && len(e.struck()) == 0 {
		return
	}
	s.Reactions = append(s.Reactions, r)
	if e.fault == Hang && r.Stall != nil {
		s.timeouts = append(s.timeouts, *r.Stall)
		// A worker that is quick to start makes its calls while the request is still in flight.
		if r.Stall.Detached && (s.Healthy.Writes || s.opaque() && !s.Healthy.Pooled) {
			s.Healthy.Background, s.Healthy.Cached = true, false
		}
	}
	if last := &s.Reactions[len(s.Reactions)-1]; s.Healthy.Background && e.fault == Hang && r.Attempts == 1 {
		last.Attempts = 0 // The fault ends with the first timeout, before any retry.
	}
	if !e.fault.TakesAway() {
		return
	}
	for _, request := range e.requests() {
		if !failed(request) && e.reached(request) && e.step.Purpose != history.StepPair {
			s.fallbacks = append(s.fallbacks, request.Response)
		}
	}
	if s.Retries == nil && !e.fault.stalls() && !e.fault.hidesCalls() {
		s.Retries = e.retries(r)
	}
}

// reached reports whether a request made a call or, where that cannot be seen, is taken to have.
func (e *excerpt) reached(request *facts.Request) bool {
	switch {
	case e.Called(request):
		return true
	case e.subject.hidden(), e.fault.hidesCalls(), e.fault == SilentDrop, e.step.Purpose == history.StepPair:
		return !e.subject.Healthy.Cached || !request.Usual() || !request.Fast()
	}
	return false
}

// countable reports whether the number of calls, and the lack of one, mean something.
func (e *excerpt) countable() bool {
	return !e.subject.Healthy.Crowded && !e.subject.hidden() && !e.fault.hidesCalls() && e.fault != SilentDrop
}

// affected returns the requests that went without the dependency's own answer. That includes those which a breaker
// turned away, and not those which a cache served.
func (e *excerpt) affected() []*facts.Request {
	// A request that has been in flight for less may only have been sent as the step ended.
	const waited = time.Second
	requests := slices.DeleteFunc(e.requests(), func(r *facts.Request) bool { return r.Outcome == facts.Pending && r.Took < waited })
	if !slices.ContainsFunc(requests, e.reached) {
		if e.fault.hidesCalls() && e.subject.Healthy.Cached && e.window.Length() > e.subject.Healthy.CallGap.D() {
			return requests // The cache has expired, and hides the fault.
		}
		return nil
	}
	if e.countable() && len(e.struck()) == 0 && e.step.Purpose != history.StepPair {
		return nil
	}
	return slices.DeleteFunc(requests, func(r *facts.Request) bool { return e.subject.Healthy.Cached && !e.reached(r) && r.Usual() })
}

func (e *excerpt) reaction() Reaction {
	r := Reaction{Fault: e.fault, Injected: e.step.Injected, proof: e.proof(nil)}
	if e.fault == Slow {
		latency, _ := time.ParseDuration(e.step.Level) // The audit wrote it.
		r.Latency = Duration(latency)
	}
	e.describeAnswers(&r)
	if e.countable() {
		e.countAttempts(&r)
		r.StoppedAfter = e.streak().stoppedAfter()
		r.KeptConnection, r.LeftOpen = e.keptConnection(), e.leftOpen()
	}
	if e.fault == Refused && e.SeesConnects {
		e.countAttempts(&r)
	}
	r.TurnsTo = e.turnsTo()
	if len(e.records.Phases) > 2 && e.fault != BriefRefusal {
		r.Repeat = e.watchedRepeat()
	}
	switch {
	case e.fault.stalls():
		if stall := e.stall(); stall.Samples > 0 {
			r.Stall = &stall
		}
	case e.fault == LostReply && e.countable():
		r.Duplicates = e.duplicates()
	case e.fault == SilentDrop, e.fault == DNSMoved:
		r.Settled = e.settled()
	case e.fault == LongOutage:
		r.Lasted = e.servedFor()
	}
	return r
}

func (e *excerpt) describeAnswers(r *Reaction) {
	requests, alone := e.withoutNoise(e.affected()), e.oneAtATime()
	if len(requests) == 0 {
		return
	}
	shown := requests[max(slices.IndexFunc(requests, e.reached), 0)]
	if e.fault == Blackhole || e.fault == DNSTimeout {
		shown = slices.MaxFunc(requests, func(a, b *facts.Request) int { return int(a.Took - b.Took) })
	} else if i := slices.IndexFunc(requests, failed); i >= 0 {
		shown = requests[i]
	}
	for _, request := range requests {
		r.Requests++
		if failed(request) {
			r.Failed++
		} else if !slices.Contains(r.Statuses, request.Response.Status) {
			r.Statuses = append(r.Statuses, request.Response.Status)
		}
		if alone.Has(request.Sent) {
			r.Longest = max(r.Longest, Duration(request.Took))
		}
		r.Unanswered = r.Unanswered || request.Outcome == facts.Pending || request.Outcome == facts.TimedOut
	}
	r.Status, r.Error, r.Wait = shown.Response.Status, shown.Response.Error, Duration(shown.Life().Length())
	if shown.Traffic.Kind == history.CommandTraffic {
		r.ExitCode = shown.Response.Header.Get("Exit-Code")
	}
	if shown.Outcome == facts.Pending {
		r.Error = "no whole answer within " + format.Duration(r.Wait.D())
	}
	difference := e.subject.distinguish([]*history.Response{shown.Response})
	r.Body, r.Changed = shorten(shown.Response.Body, difference), r.Failed > 0 || difference != nil
	r.shown, r.proof = shown.Response, e.proof(shown)
}

// markPartialBody can tell only once the fallback is known.
func (s *subject) markPartialBody(r *Reaction) {
	if r.Fault != CutBody || r.Failed > 0 || !r.Changed || r.Status/100 != http.StatusOK/100 || len(r.TurnsTo) > 0 || s.Fallback.describes(r.shown) {
		return
	}
	if slices.ContainsFunc(s.fallbacks, func(answer *history.Response) bool { return answer.Body == r.shown.Body }) {
		return
	}
	r.Partial = s.distinguish([]*history.Response{r.shown})
}

func (e *excerpt) keptConnection() bool {
	troubled := map[uint64]bool{}
	for _, call := range e.calls() {
		conn := e.original(call).Conn
		if troubled[conn] {
			return true
		}
		troubled[conn] = call.Hit
	}
	return false
}

func (e *excerpt) leftOpen() Duration {
	if struck := e.struck(); e.fault == SlowError && len(struck) > 0 && struck[0].Request != nil && struck[0].Request.Answered() {
		return Duration(max(struck[0].To-struck[0].Request.End, 0))
	}
	return 0
}

// servedFor is the time until the first request failed.
func (e *excerpt) servedFor() Duration {
	requests := e.affected()
	if i := slices.IndexFunc(requests, failed); i >= 0 {
		return Duration(requests[i].Sent - e.window.From)
	}
	return Duration(e.window.Length())
}

// turnsTo names the dependencies that healthy requests do not call, and that got more than a stray call.
func (e *excerpt) turnsTo() (names []string) {
	counts, members := map[string]int{}, e.subject.members()
	requests := e.InFlight(e.window, e.chosen, nil)
	for i := range e.whole.Calls {
		if call := &e.whole.Calls[i]; e.window.Has(call.Start) && requests.LastEnd(call.Start) >= call.Start {
			counts[call.Proxy]++
		}
	}
	for _, proxy := range e.whole.Proxies {
		usual := proxy.Inbound || slices.Contains(members, proxy.Name) || slices.Contains(e.subject.others, proxy.Name)
		if n := counts[proxy.Name]; n > 0 && n*2 >= len(e.requests()) && !usual {
			names = append(names, proxy.Name)
		}
	}
	return names
}
