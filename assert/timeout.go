package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/stalls"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// TimeoutFires holds when the target itself gave up on every stalled call in time.
type TimeoutFires struct {
	Calls     `yaml:",inline"`
	Within    time.Duration `yaml:"within" chaos:"required,positive" doc:"The longest that the target may wait, counted from each call."`
	NotBefore time.Duration `yaml:"not_before" doc:"The shortest that the target may wait, counted from each call."`
}

func (*TimeoutFires) name() string { return "timeout_fires" }

// Validate refuses limits that contradict each other.
func (c *TimeoutFires) Validate() error {
	if c.Within > 0 && c.NotBefore >= c.Within {
		return fmt.Errorf("not_before (%v) must be shorter than within (%v)", c.NotBefore, c.Within)
	}
	return nil
}

// Cancels holds when the target released the connection or stream of every stalled call in time.
type Cancels struct {
	Calls  `yaml:",inline"`
	Within time.Duration `yaml:"within" chaos:"required,positive" doc:"The longest that a stalled call may stay connected, counted from each call."`
}

func (*Cancels) name() string { return "cancels" }

func (c *TimeoutFires) judge(q *inquiry) finding {
	question, objection := q.askAboutStalls(c.Calls, c.Within)
	if objection.decided() {
		return objection
	}
	found := stalls.Find(question)
	if q.stallsUnseen(question.Lane) {
		found = append(found, stalls.Unseen(question, q.change)...)
	}
	t := newStallTally(q, question, found)
	return worst(t.verdict("given up"), t.tooSoon(c.NotBefore))
}

func (c *Cancels) judge(q *inquiry) finding {
	question, objection := q.askAboutStalls(c.Calls, c.Within)
	if objection.decided() {
		return objection
	}
	question.MustHangUp = true
	f := newStallTally(q, question, stalls.Find(question)).verdict("closed")
	if f.verdict != Fail && q.stallsUnseen(question.Lane) {
		return unsure("The proxy cannot see the calls to %s that wait in this phase, nor whether they are closed. Use a hang fault.", c.Proxy)
	}
	return f
}

func (q *inquiry) askAboutStalls(c Calls, within time.Duration) (stalls.Question, finding) {
	lane, objection := q.lane(c.Proxy, "", c.Match)
	return stalls.Question{
		Lane: lane, Window: q.window, Chosen: q.Select(c.Traffic...), Within: within,
		Unprovoked: len(q.ActionsOf(q.phase.Name)) > 0 || len(q.FaultsOf(q.phase.Name, c.Proxy)) == 0,
	}, objection
}

// stallsUnseen reports whether calls wait where the proxy does not see them: to connect, or on a paused TCP upstream.
func (q *inquiry) stallsUnseen(lane *timeline.Lane) bool {
	blackhole := slices.ContainsFunc(q.FaultsOf(q.phase.Name, lane.Proxy.Name), func(f history.Fault) bool { return timeline.HasEffect(f, "blackhole") })
	paused := slices.ContainsFunc(q.ActionsOf(q.phase.Name), func(a history.Action) bool { return a.Kind == "pause" })
	return q.Used(lane.Proxy.Name) && !lane.Proxy.Inbound && (blackhole || paused && lane.Proxy.TCP)
}
