package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

const ms = time.Millisecond

// story writes the history of an audit of the traffic "work", whose requests go one at a time.
type story struct {
	history.History
	// head is what the calls ask for.
	head history.Head
	// forwards means that calls name their request.
	forwards bool
}

// newStory begins the baseline. The first proxy is the one that steps are about.
func newStory(proxies ...string) *story {
	s := &story{head: history.Head{Proxy: proxies[0], Method: "POST", Path: "/charges"}}
	s.History = history.History{Ending: history.Completed, End: time.Second, Traffic: []history.Traffic{{Name: "work", Kind: history.HTTPTraffic}}, Audit: &history.Audit{}}
	for _, name := range proxies {
		s.Proxies = append(s.Proxies, history.Proxy{Name: name})
		s.Audit.Dependencies = append(s.Audit.Dependencies, history.Dependency{Proxy: name, Protocol: "http", Stub: true})
	}
	s.begin(history.Step{Purpose: history.StepHealthy, Traffic: "work"})
	s.Phases[0].Baseline = true
	return s
}

// healthyStory has a baseline in which each request makes one call.
func healthyStory(others ...string) *story {
	return newStory(append([]string{"pay"}, others...)...).repeat(40, (*story).healthy)
}

func (s *story) begin(step history.Step) *story {
	step.Phase = fmt.Sprint(len(s.Phases))
	s.Audit.Steps = append(s.Audit.Steps, step)
	s.Phases = append(s.Phases, history.Phase{Name: step.Phase, Span: history.Span{Start: s.End, End: s.End}})
	return s.wait(ms)
}

func (s *story) step(purpose history.Purpose, fault Fault) *story {
	return s.begin(history.Step{Purpose: purpose, Proxy: s.head.Proxy, Traffic: "work", Fault: string(fault)})
}

func (s *story) inject(purpose history.Purpose, fault Fault) *story {
	s.step(purpose, fault)
	effects := map[Fault]string{
		Hang: "hang", StalledBody: "hang", TrickledBody: "slice", Reset: "drop", LostReply: "drop", SilentDrop: "drop", Refused: "refuse", CutBody: "truncate",
	}
	phase := s.Phases[len(s.Phases)-1]
	s.Faults = append(s.Faults, history.Fault{
		ID: len(s.Faults) + 1, Phase: phase.Name, Proxy: s.head.Proxy, Effects: []string{cmp.Or(effects[fault], "error")}, Span: phase.Span,
	})
	return s
}

// wait lets time pass in the running step.
func (s *story) wait(d time.Duration) *story {
	s.End += d
	phase := &s.Phases[len(s.Phases)-1]
	phase.End = s.End
	if n := len(s.Faults); n > 0 && s.Faults[n-1].Phase == phase.Name {
		s.Faults[n-1].End = s.End
	}
	return s
}

func (s *story) repeat(n int, play func(*story) *story) *story {
	for range n {
		play(s)
	}
	return s
}

func (s *story) send() *story {
	s.Requests = append(s.Requests, history.Request{ID: len(s.Requests) + 1, Traffic: "work", Due: s.End, Sent: s.End, Outcome: history.Pending})
	return s.wait(ms)
}

func (s *story) answer(status int, body string) *story {
	request := &s.wait(ms).Requests[len(s.Requests)-1]
	request.End, request.Outcome, request.Response = s.End, history.Answered, &history.Response{Status: status, Body: body}
	return s.wait(48 * ms)
}

func (s *story) healthy() *story { return s.send().succeeds().answer(200, "your order is paid") }

func (s *story) fallsBack() *story { return s.answer(200, "we will try again later") }

// call adds one that begins now, and lets change describe it.
func (s *story) call(took time.Duration, change func(*history.Call)) *story {
	call := history.Call{
		Head: new(s.head), Conn: uint64(len(s.Calls) + 1), BodyHash: uint64(len(s.Requests)), Start: s.End, End: s.End + took,
		Outcome: history.CallAnswered, Forwarded: true, Status: 200, UpstreamStatus: 200,
	}
	if s.forwards {
		call.Requests = []int{len(s.Requests)}
	}
	change(&call)
	s.Calls = append(s.Calls, call)
	return s.wait(took)
}

func (s *story) succeeds() *story { return s.call(2*ms, func(*history.Call) {}) }

func (s *story) succeedsAt(proxy string) *story {
	return s.call(2*ms, func(c *history.Call) { c.Proxy = proxy })
}

func (s *story) hit(c *history.Call, outcome history.CallEnd, status int16) {
	c.Outcome, c.Status, c.UpstreamStatus, c.Forwarded, c.Trouble = outcome, status, 0, false, &history.Trouble{Faults: []int{len(s.Faults)}}
}

func (s *story) fails(status int16) *story {
	return s.call(ms, func(c *history.Call) { s.hit(c, history.CallAnswered, status) })
}

// isCut loses the reply of a call that reached the upstream.
func (s *story) isCut(change func(*history.Call)) *story {
	return s.call(ms, func(c *history.Call) {
		s.hit(c, history.CallDropped, 0)
		c.Forwarded, c.UpstreamStatus = true, 200
		change(c)
	})
}

// timesOut is a call that hangs until the target hangs up.
func (s *story) timesOut(after time.Duration) *story {
	return s.call(after, func(c *history.Call) {
		s.hit(c, history.CallerLeft, 0)
		c.Trouble.Holds = []history.Hold{{Span: c.Life()}}
	})
}

// staysOpen is a call that hangs for good.
func (s *story) staysOpen() *story {
	return s.call(0, func(c *history.Call) {
		s.hit(c, history.CallOpen, 0)
		c.End, c.Trouble.Holds = 0, []history.Hold{{Span: history.Span{Start: c.Start}}}
	})
}

// withTimeout has the step that shows a timeout of 400ms.
func (s *story) withTimeout() *story {
	return s.inject(history.StepReaction, Hang).send().timesOut(400 * ms).fallsBack()
}

func (s *story) report() Report { return new(Reader).Report(&s.History) }

// mustSay compares the start of a row of the first dependency's table.
func (s *story) mustSay(t *testing.T, label, want string) {
	t.Helper()
	d := s.report().Dependencies[0]
	if len(d.Uses) == 0 {
		t.Fatalf("%s is not seen to be used", d.Name)
	}
	rows := d.Rows(d.Uses[0])
	if i := slices.IndexFunc(rows, func(r Row) bool { return r.Label == label }); i < 0 || !strings.HasPrefix(rows[i].Text, want) {
		t.Errorf("want %s: %s, got %q", label, want, rows)
	}
}

// mustFind compares all findings, in their order.
func (s *story) mustFind(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, f := range s.report().Findings {
		got = append(got, f.ID)
	}
	if !slices.Equal(got, want) {
		t.Errorf("found %v, want %v", s.report().Findings, want)
	}
}
