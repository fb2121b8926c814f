package assert

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// DeadlinePropagates holds when each call tells the dependency how much time is left.
type DeadlinePropagates struct {
	Calls  `yaml:",inline"`
	Header string        `yaml:"header" doc:"The header that carries the time left; by default grpc-timeout, X-Request-Timeout-Ms or x-envoy-expected-rq-timeout-ms."`
	Budget time.Duration `yaml:"budget" chaos:"required,positive" doc:"The time that the target has for a whole request."`
}

func (*DeadlinePropagates) name() string { return "deadline_propagates" }

var deadlineHeaders = []string{"grpc-timeout", "X-Request-Timeout-Ms", "x-envoy-expected-rq-timeout-ms"}

// timeLeft reads the deadline of a call. Without one, flaw says why, to follow "a call".
func (c *DeadlinePropagates) timeLeft(call *facts.Call) (left time.Duration, flaw string) {
	names := deadlineHeaders
	if c.Header != "" {
		names = []string{c.Header}
	}
	for _, name := range names {
		value := strings.TrimSpace(call.Header.Get(name))
		if value == "" {
			continue
		}
		switch left, err := parseTimeLeft(name, value); {
		case err != nil:
			return 0, fmt.Sprintf("had %s: %s, which is no length of time", name, format.Quote(value))
		case left <= 0:
			return 0, fmt.Sprintf("had %s: %s, so it should not have been sent", name, format.Quote(value))
		default:
			return left, ""
		}
	}
	return 0, "had no deadline in " + format.List(names)
}

var grpcUnits = map[byte]string{'H': "h", 'M': "m", 'S': "s", 'm': "ms", 'u': "us", 'n': "ns"}

func parseTimeLeft(header, value string) (time.Duration, error) {
	if last := len(value) - 1; strings.EqualFold(header, "grpc-timeout") {
		return time.ParseDuration(value[:last] + grpcUnits[value[last]])
	}
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		value += "ms"
	}
	return time.ParseDuration(value)
}

func (*DeadlinePropagates) traits() traits {
	return traits{needsAttribution: true, longRun: inEveryPart}
}

func (c *DeadlinePropagates) judge(ev *evaluation) finding { return ev.withSerialRun(c.judgeCalls) }

func (c *DeadlinePropagates) judgeCalls(ev *evaluation) finding {
	d, objection := ev.readable(c.Calls)
	if objection.decided() {
		return objection
	}
	t := deadlineTally{
		DeadlinePropagates: c, ev: ev, lead: d.Lead, first: map[*facts.Request]sentDeadline{},
		ownerOf: d.Owners(ev.window), inFlight: d.InFlight(facts.Always, d.Callers, nil),
	}
	unread := 0
	for call := range d.MadeFor(ev.window, ev.Select(c.Traffic...)) {
		laterWork := call.Attribution == facts.ByID && call.From > call.Request.End+facts.ReactionTime && call.Request.Served()
		switch {
		// A replay repeats its headers below the code that sets them, and later work has a budget of its own.
		case call.Replay, laterWork, !call.HasHeaders():
			continue
		case call.HeaderLost:
			unread++
			continue
		}
		left, flaw := c.timeLeft(call)
		if flaw != "" {
			ev.citeCall(call)
			return fail("A call to %s %s. The dependency cannot know when to stop working on it.", c.Proxy, flaw)
		}
		if f := t.add(call, left); f.decided() {
			return f
		}
	}
	if unread > 0 {
		return inconclusive("The headers of %s to %s were not kept. Shorten the run, or lower the rate.", format.Count(unread, "call"), c.Proxy)
	}
	return t.verdict()
}
