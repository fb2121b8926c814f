package assert

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/stats"
	"github.com/chaos/chaos/assert/internal/timeline"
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
func (c *DeadlinePropagates) timeLeft(call *history.Call) (left time.Duration, flaw string) {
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
			return 0, fmt.Sprintf("had %s: %s, which is no length of time", name, say.Quote(value))
		case left <= 0:
			return 0, fmt.Sprintf("had %s: %s, so it should not have been sent", name, say.Quote(value))
		default:
			return left, ""
		}
	}
	return 0, "had no " + strings.Join(names, " or ") + " header"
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

// promise is the time that a call said was left.
type promise struct {
	pos  int
	left time.Duration
	// used is the part of the budget that had certainly passed, and excess how far the two go beyond the budget.
	used   timeline.Span
	excess time.Duration
}

func (c *DeadlinePropagates) judge(q *inquiry) finding {
	lane, objection := q.exchanges(c.Calls)
	if objection.decided() {
		return objection
	}
	owners, flight := lane.Ownership(q.window), lane.Flight(timeline.Always, lane.Callers, nil)
	var lefts []time.Duration
	var over []promise
	first := map[int32]promise{}
	unread, unclear := 0, 0
	for pos, call := range lane.MadeFor(q.window, q.Select(c.Traffic...)) {
		link := lane.Links[pos]
		// A replay repeats its headers below the code that sets them, and later work has a budget of its own.
		if link.Replay || link.Tie == timeline.Named && call.Start > q.Ended(link.Owner)+timeline.Reaction && q.Served(link.Owner) {
			continue
		} else if call.HeaderLost {
			unread++
			continue
		}
		left, flaw := c.timeLeft(call)
		if flaw != "" {
			q.citeCall(lane, pos)
			return fail("A call to %s %s. The dependency cannot know when to stop working on it.", c.Proxy, flaw)
		}
		lefts = append(lefts, left)
		// The way to the target and on to the proxy is not the target's to count.
		excess := func(since history.Time) time.Duration {
			return left + max(0, call.Start-since-min(lane.Lead(), timeline.Reaction)-timeline.Blur-q.Stalled(timeline.Span{From: since, To: call.Start})) - c.Budget
		}
		oldest, newest := flight.SentAround(call.Start)
		owner := owners.Of(pos)
		if owner != timeline.None {
			oldest = q.Sent(owner)
		}
		p := promise{pos: pos, left: left, used: timeline.Span{From: newest, To: call.Start}}
		if owner != timeline.None && link.Tie.Certain() {
			p.used.From = oldest
			if earlier, again := first[owner]; !again {
				first[owner] = p
			} else if left >= earlier.left && left+call.Start-earlier.used.To > c.Budget+timeline.Blur {
				return c.overpromised(q, lane, p)
			}
		}
		if p.excess = excess(p.used.From); left > c.Budget || p.excess > timeline.Reaction {
			return c.overpromised(q, lane, p)
		} else if p.excess > 0 {
			over = append(over, p)
		} else if excess(oldest) > timeline.Reaction || owner == timeline.None && excess(oldest) > 0 {
			unclear++
		}
	}
	q.count("calls", len(lefts))
	switch {
	// A busy target reads some requests late, but not one in four.
	case len(over) >= 3 && len(over)*4 >= len(lefts):
		return q.atEnd(c.overpromised(q, lane, over[0]))
	case unread > 0:
		return unsure("The headers of %s to %s were not kept. Shorten the run, or lower the rate.", say.Count(unread, "call"), c.Proxy)
	case len(lefts) == 0:
		return unsure("No request called %s in this phase, so there was no deadline to read.", c.Proxy)
	case unclear > 0:
		return q.untied(unclear, c.Proxy, q.window, len(lefts)-unclear)
	}
	sample := stats.Sort(lefts)
	q.measureTime("least_left", sample.Min())
	q.measureTime("most_left", sample.Max())
	return pass("Each of %s to %s carried a time left, %s, that fitted into the rest of the %s budget.", say.Count(len(lefts), "call"), c.Proxy, say.Range(sample.Min(), sample.Max()), say.Time(c.Budget))
}

func (c *DeadlinePropagates) overpromised(q *inquiry, lane *timeline.Lane, p promise) finding {
	q.citeCall(lane, p.pos)
	q.measureTime("most_left", p.left)
	return fail("A call to %s said that %s were left, when %s of the %s budget had passed. The target seems to send a fixed timeout, or to have a larger budget.",
		c.Proxy, say.Time(p.left), say.Time(p.used.Length()), say.Time(c.Budget))
}
