package experiment

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/cmd/chaos/internal/audit/infer"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
)

// trial is the experiments on one traffic's use of one dependency.
type trial struct {
	*sender
	*infer.Subject
	// An experiment replaces what use points to and never changes it, so that one that is cut short can be undone.
	use audit.Use
	// outages are the phases whose answers describe the fallback.
	outages []string
	// last is the title of the last phase with a fault.
	last string
}

// run makes the experiments, each of which leaves the target recovered. It reports whether the traffic uses the dependency.
func (t *trial) run() (used bool) {
	used = !t.TCP
	for _, experiment := range []func(){
		t.tryHang, t.tryErrors, t.tryReopening, t.tryShieldedRetries, t.tryThrottling, t.tryNotFound,
		t.tryReset, t.tryLostReply, t.trySlow, t.tryCrowd, t.searchLatency, t.searchErrorRate,
	} {
		if !t.alive() {
			break
		}
		before := t.use
		if experiment(); !t.trustworthy() {
			t.use = before
			break
		}
		if used = used || t.use.Timeout != nil; !used {
			break
		}
		t.announce(before)
	}
	if used && t.Crowded {
		t.note("Calls reached %s while no request was in flight, and those of %s carry no request id, so they were not counted. Forward traceparent or X-Request-Id, or give the proxy a scope.", t.Proxy, t.Traffic)
	}
	return used
}

func (t *trial) announce(before audit.Use) {
	dependency := audit.Dependency{TCP: t.TCP}
	known := dependency.Facts(before)
	for _, fact := range dependency.Facts(t.use) {
		if fact.Measured && !slices.ContainsFunc(known, func(f audit.Fact) bool { return f == fact }) {
			t.Say(fmt.Sprintf("%s, %s: %s: %s", t.Proxy, t.Traffic, strings.ToLower(fact.Label), fact.Text))
		}
	}
}

func (t *trial) inject(title string, length time.Duration, fault faultproxy.Fault) string {
	t.last = title
	return t.begin(t.Proxy+": "+title, length, scenarios.Fault{Proxy: t.Proxy, Fault: fault})
}

func (t *trial) outage() audit.Fault { return audit.Outage(t.TCP) }

func (t *trial) fault(kind audit.Fault) faultproxy.Fault {
	reply := func(status int, code faultproxy.Code, retryAfter time.Duration) faultproxy.Fault {
		if !t.GRPC {
			code = ""
		}
		return faultproxy.Fault{Error: &faultproxy.Reply{Status: status, GRPC: code, RetryAfter: retryAfter}}
	}
	switch kind {
	case audit.Unavailable:
		return reply(http.StatusServiceUnavailable, "unavailable", 0)
	case audit.Throttled:
		return reply(http.StatusTooManyRequests, "resource_exhausted", audit.RetryAfter)
	case audit.NotFound:
		return reply(http.StatusNotFound, "not_found", 0)
	case audit.Reset:
		return faultproxy.Fault{Drop: faultproxy.Reset}
	case audit.LostReply:
		return faultproxy.Fault{Drop: faultproxy.Reset, At: faultproxy.AtResponse}
	default:
		return faultproxy.Fault{Hang: true}
	}
}

// enough is the time after which one request will do for an answer.
const enough = 1500 * time.Millisecond

// provoke sends one request at a time until so many have made a call, or they have stopped making any.
func (t *trial) provoke(phase string, callers int, limit time.Duration) {
	for called, quiet, began := 0, 0, time.Now(); t.alive() && called < callers && quiet < t.Silence(); {
		t.send(t.interval)
		if now := see(t.lab, phase, t.Called); now > called {
			called, quiet = now, 0
		} else {
			quiet++
		}
		if called > 0 && time.Since(began) > limit || time.Since(began) > max(limit, t.Wait) {
			return
		}
	}
}

// react records what a phase's fault did to requests, unless it hit none.
func (t *trial) react(phase string, kind audit.Fault, latency time.Duration) {
	t.session.Inspect(func(h *history.History) {
		if r := t.Reaction(h, phase, kind); r.Requests > 0 {
			r.Latency = audit.Duration(latency)
			t.use.Reactions = append(t.use.Reactions, r)
		}
	})
}

// try is the simplest experiment: a few requests under a fault.
func (t *trial) try(kind audit.Fault, callers int, limit time.Duration) {
	phase := t.inject(kind.Title(), limit, t.fault(kind))
	t.provoke(phase, callers, limit)
	t.react(phase, kind, 0)
	t.settle()
}

// settle lifts the faults and waits until the target has recovered. If it does not, the audit ends.
func (t *trial) settle() bool {
	if !t.alive() {
		return false
	}
	phase := t.begin(t.Proxy+": recovering", t.Wait)
	t.inFlight.Wait()
	recovery := audit.Recovery{From: t.last}
	for began := time.Now(); !recovery.Seen && t.alive(); {
		t.send(t.interval)
		t.session.Inspect(func(h *history.History) {
			after, recovered := t.Recovered(h, phase, t.successesToClose())
			recovery.After, recovery.Seen = audit.Duration(after), recovered
		})
		if !recovery.Seen && time.Since(began) > t.Wait+time.Duration(t.successesToClose())*t.interval {
			recovery.After = audit.Duration(time.Since(began))
			t.stop(audit.NotRecovered, fmt.Sprintf("%s had not recovered %v after the end of %s on %s; if its cooldown is longer, raise --wait", t.Traffic, recovery.After, t.last, t.Proxy))
		}
	}
	if t.use.Recovery == nil || !recovery.Seen || recovery.After > t.use.Recovery.After {
		t.use.Recovery = &recovery
	}
	return recovery.Seen && t.alive()
}

// successesToClose is enough healthy requests for a half-open breaker, which would open again on a single failure.
func (t *trial) successesToClose() int {
	switch b := t.use.Breaker; {
	case b != nil && !b.Opened():
		return 3
	case b != nil && b.Probes != nil && b.Probes.Seen:
		return max(10, b.Probes.Calls+2)
	}
	return 10
}

func (t *trial) tryThrottling() {
	if !t.TCP {
		t.try(audit.Throttled, 1, enough)
	}
}

// tryNotFound goes on for long enough to open the breaker, if that counts a 404 as a failure.
func (t *trial) tryNotFound() {
	switch b := t.use.Breaker; {
	case t.TCP:
	case b.Opened():
		t.try(audit.NotFound, b.MostCalls()+2*t.successesToClose(), streakTime)
	default:
		t.try(audit.NotFound, 2, enough)
	}
}

func (t *trial) tryReset() {
	if _, tried := t.use.Reaction(audit.Reset); !tried {
		t.try(audit.Reset, 1, enough)
	}
}

func (t *trial) tryLostReply() {
	if !t.TCP {
		t.try(audit.LostReply, 1, enough)
	}
}
