package assert

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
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

func (c *Cancels) traits() traits { return traits{longRun: inEveryPart, reach: c.Within} }

func (c *TimeoutFires) traits() traits {
	return traits{needsAttribution: true, longRun: inEveryPart, reach: c.Within}
}

func (c *TimeoutFires) judge(ev *evaluation) finding {
	d, objection := ev.dependency(c.Calls)
	if objection.decided() {
		return objection
	}
	return ev.withSerialRun(func(own *evaluation) finding {
		f := c.judgeStalls(own)
		if own != ev && f.verdict == Pass {
			return cmp.Or(c.slowerUnderLoad(ev, own, d), f)
		}
		return f
	})
}

func (c *TimeoutFires) judgeStalls(ev *evaluation) finding {
	d, query := ev.statements(c.Calls), ev.stallQuery(c.Calls, c.Within)
	stalls := d.Stalls(query)
	if ev.stallsUnseen(d) {
		stalls = append(stalls, d.UnseenStalls(query, ev.conditionsEnd)...)
	}
	t := newStallTally(ev, d, query, stalls)
	return worst(t.verdict("given up"), t.tooSoon(c.NotBefore))
}

// slowerUnderLoad objects if a request under load waited for longer than the serial run's timeouts explain, since
// the few calls of that run may have missed a rare one without a timeout.
func (c *TimeoutFires) slowerUnderLoad(load, serial *evaluation, d *facts.Dependency) finding {
	var longest time.Duration
	for request := range serial.SentIn(serial.window, d.Callers) {
		longest = max(longest, request.Took)
	}
	for request := range load.SentIn(load.window, d.Callers.And(load.Select(c.Traffic...))) {
		if waited := min(request.Took, load.waited(request)); waited > longest+c.Within {
			return inconclusive("Each stalled call to %s was given up, but under load a request waited for %s, and it is unclear on which calls. %s", c.Proxy, format.Duration(waited), forwardIDs)
		}
	}
	return finding{}
}

func (c *Cancels) judge(ev *evaluation) finding {
	if _, objection := ev.dependency(c.Calls); objection.decided() {
		return objection
	}
	d, query := ev.statements(c.Calls), ev.stallQuery(c.Calls, c.Within)
	query.MustHangUp = true
	f := newStallTally(ev, d, query, d.Stalls(query)).verdict("closed")
	if f.verdict != Fail && ev.stallsUnseen(d) {
		return inconclusive("The proxy cannot see the calls to %s that wait in this phase, nor whether they are closed. Use a hang fault.", c.Proxy)
	}
	return f
}

func (ev *evaluation) stallQuery(c Calls, within time.Duration) facts.StallQuery {
	return facts.StallQuery{
		Window: ev.window, Chosen: ev.Select(c.Traffic...), Within: within,
		WithoutFault: len(ev.ActionsOf(ev.phase.Name)) > 0 || len(ev.FaultsOf(ev.phase.Name, c.Proxy)) == 0,
	}
}

// stallsUnseen reports whether calls wait where the proxy does not see them: to connect, or on a paused TCP upstream.
func (ev *evaluation) stallsUnseen(d *facts.Dependency) bool {
	swallowed := slices.ContainsFunc(ev.FaultsOf(ev.phase.Name, d.Name), func(f facts.Fault) bool { return f.Does.Has(facts.Hides | facts.Hangs) })
	paused := slices.ContainsFunc(ev.ActionsOf(ev.phase.Name), func(a history.Action) bool { return a.Kind == "pause" })
	return ev.Used(d.Name) && !d.Inbound && (swallowed && !d.SeesConnects || paused && d.Opaque)
}
