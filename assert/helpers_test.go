package assert

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

const (
	ms = time.Millisecond
	// pace is the usual time between requests: 20 a second.
	pace = 50 * ms
)

// story builds a literal history, phase by phase. Its proxy is "db" and its traffic "web"; for anything
// else, change the History itself.
//
//	s := newStory().phase("outage", 2*time.Second, "hang")
//	s.every(pace, func(v visit) { v.hangs(0, 300*ms); v.answer(301*ms, 200, "queued") })
//	s.want(t, &TimeoutFires{Calls: toDB, Within: time.Second}, Pass, "300ms")
type story struct {
	history.History
	// forwards makes the calls that are added from now on name their request.
	forwards bool
}

var toDB = Calls{Proxy: "db"}

// emptyStory has no phase yet.
func emptyStory() *story {
	return &story{History: history.History{
		Ending:  history.Completed,
		Proxies: []history.Proxy{{Name: "db"}},
		Traffic: []history.Traffic{{Name: "web", Kind: history.HTTPTraffic, Request: "GET /", Timeout: 10 * time.Second}},
	}}
}

// newStory begins with a second of healthy baseline.
func newStory() *story { return emptyStory().healthy() }

func (s *story) healthy() *story {
	return s.phase("healthy", time.Second).every(pace, visit.succeeds)
}

// withAndWithoutIDs tests a target that forwards request ids and one that does not, each after a healthy baseline.
func withAndWithoutIDs(t *testing.T, test func(*testing.T, *story)) {
	t.Helper()
	for name, forwards := range map[string]bool{"ids": true, "no ids": false} {
		s := emptyStory()
		s.forwards = forwards
		t.Run(name, func(t *testing.T) { test(t, s.healthy()) })
	}
}

// phase adds a phase with a fault on db for each effect. Those before the first fault are the baseline.
func (s *story) phase(name string, length time.Duration, effects ...string) *story {
	span := history.Span{Start: ms, End: ms + length}
	if len(s.Phases) > 0 {
		span = history.Span{Start: s.last().End, End: s.last().End + length}
	}
	for _, effect := range effects {
		s.Faults = append(s.Faults, history.Fault{
			ID: len(s.Faults) + 1, Phase: name, Proxy: "db", Effects: []string{effect}, Description: effect, Span: span,
		})
	}
	s.Phases = append(s.Phases, history.Phase{Name: name, Span: span, Planned: length, Baseline: len(s.Faults)+len(s.Actions) == 0})
	s.End = max(s.End, span.End)
	return s
}

// act begins the last phase with an action.
func (s *story) act(kind, subject string) *story {
	s.last().Baseline = false
	s.Actions = append(s.Actions, history.Action{Phase: s.last().Name, Kind: kind, Subject: subject, Span: s.span(0, ms)})
	return s
}

// stall holds the runner up, in times of the last phase.
func (s *story) stall(from, to time.Duration) *story {
	s.Stalls = append(s.Stalls, s.span(from, to))
	return s
}

func (s *story) last() *history.Phase { return &s.Phases[len(s.Phases)-1] }

// at turns a time from the start of the last phase into a moment of the run.
func (s *story) at(offset time.Duration) history.Time { return s.last().Start + offset }

func (s *story) span(from, to time.Duration) history.Span {
	return history.Span{Start: s.at(from), End: s.at(to)}
}

// every sends requests throughout the last phase, and lets the target deal with each.
func (s *story) every(gap time.Duration, target func(visit)) *story {
	for n := 0; s.at(time.Duration(n)*gap) < s.last().End; n++ {
		v := s.request(time.Duration(n) * gap)
		v.n = n
		target(v)
	}
	return s
}

// request sends one at a time of the last phase. It stays pending until it is answered.
func (s *story) request(offset time.Duration) visit {
	id := len(s.Requests) + 1
	s.Requests = append(s.Requests, history.Request{ID: id, Traffic: "web", Due: s.at(offset), Sent: s.at(offset), Outcome: history.Pending})
	return visit{story: s, id: id, offset: offset}
}

// visit is one request. The times that its methods take count from when it was due.
// The pointers that they return hold until the next record of that kind is added.
type visit struct {
	story *story
	// id is the request's ID, and n its place among those of [story.every], from 0.
	id, n int
	// offset is when it was due, from the start of its phase.
	offset time.Duration
}

func (v visit) record() *history.Request { return &v.story.Requests[v.id-1] }

// moment also makes the recording last that long.
func (v visit) moment(after time.Duration) history.Time {
	at := v.record().Due + after
	v.story.End = max(v.story.End, at)
	return at
}

func (v visit) succeeds() {
	v.call(ms, 3*ms, http.StatusOK)
	v.answer(5*ms, http.StatusOK, "done")
}

func (v visit) answer(after time.Duration, status int, body string) *history.Response {
	return v.end(after, history.Answered, history.Response{Status: status, Body: body})
}

func (v visit) end(after time.Duration, outcome history.Outcome, response history.Response) *history.Response {
	request := v.record()
	request.End, request.Outcome, request.Response = v.moment(after), outcome, &response
	return &response
}

// call adds a GET to db that the upstream answers.
func (v visit) call(from, to time.Duration, status int16) *history.Call {
	call := history.Call{
		Head: &history.Head{Proxy: "db", Method: http.MethodGet, Path: "/rows"}, Conn: uint64(len(v.story.Calls) + 1),
		Start: v.moment(from), End: v.moment(to), Outcome: history.CallAnswered, Forwarded: true, Status: status, UpstreamStatus: status,
	}
	if v.story.forwards {
		call.Requests = []int{v.id}
	}
	v.story.Calls = append(v.story.Calls, call)
	return &v.story.Calls[len(v.story.Calls)-1]
}

// errs adds a call that the latest fault answers.
func (v visit) errs(from, to time.Duration, status int16) *history.Call {
	call := v.call(from, to, status)
	call.Forwarded, call.UpstreamStatus, call.Trouble = false, 0, &history.Trouble{Faults: []int{len(v.story.Faults)}}
	return call
}

// hangs adds a call that the latest fault holds until its caller leaves at `to`. If the phase ends first,
// the call is let go then and succeeds.
func (v visit) hangs(from, to time.Duration) *history.Call {
	lifted := v.story.last().End - v.record().Due
	if to > lifted {
		call := v.call(from, max(from, lifted)+2*ms, http.StatusOK)
		hold := history.Hold{Span: history.Span{Start: call.Start, End: call.End - 2*ms}, Released: true}
		call.Trouble = &history.Trouble{Faults: []int{len(v.story.Faults)}, Holds: []history.Hold{hold}}
		return call
	}
	call := v.errs(from, to, 0)
	call.Outcome, call.Trouble.Holds = history.CallerLeft, []history.Hold{{Span: history.Span{Start: call.Start, End: call.End}}}
	return call
}

// judge expects the checks of the last phase.
func (s *story) judge(checks ...Check) Report {
	var expect []Expectation
	for _, check := range checks {
		expect = append(expect, Expectation{Phase: s.last().Name, Check: check})
	}
	return Judge(&s.History, expect)
}

// want judges a check in the last phase. Its message must hold each of the phrases.
func (s *story) want(t *testing.T, check Check, verdict Verdict, phrases ...string) Result {
	t.Helper()
	return wantResult(t, s.judge(check).Results[0], verdict, phrases...)
}

func wantResult(t *testing.T, result Result, verdict Verdict, phrases ...string) Result {
	t.Helper()
	if result.Verdict != verdict {
		t.Errorf("%s: want %s, got %s: %s", result.Check, verdict, result.Verdict, result.Message)
		return result
	}
	for _, phrase := range phrases {
		if !strings.Contains(result.Message, phrase) {
			t.Errorf("%s: want %q in: %s", result.Check, phrase, result.Message)
		}
	}
	return result
}

func wantFigure(t *testing.T, result Result, name string, want float64) {
	t.Helper()
	if got, ok := result.Measured[name]; !ok || got != want {
		t.Errorf("%s: want %s = %v in %v", result.Check, name, want, result.Measured)
	}
}

// outcome is a row of a table test: how the target behaves in a phase, and the verdict with a phrase of its message.
type outcome struct {
	target func(visit)
	want   Verdict
	says   string
}

// wantEach judges every row with and without ids, in a phase that play adds.
func wantEach(t *testing.T, check Check, play func(*story, func(visit)), rows map[string]outcome) {
	t.Helper()
	for name, row := range rows {
		t.Run(name, func(t *testing.T) {
			withAndWithoutIDs(t, func(t *testing.T, s *story) {
				play(s, row.target)
				s.want(t, check, row.want, row.says)
			})
		})
	}
}

// under plays a phase with one fault, at one request for each gap.
func under(effect string, length, gap time.Duration) func(*story, func(visit)) {
	return func(s *story, target func(visit)) { s.phase("outage", length, effect).every(gap, target) }
}
