package experiment

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/cmd/chaos/internal/audit/infer"
	"github.com/chaos/chaos/faultproxy"
)

// tryHang watches one request to its end, and times the first call of a few more.
func (t *trial) tryHang() {
	phase := t.inject(audit.Hang.Title(), t.patience, t.fault(audit.Hang))
	t.provoke(phase, 1, 0)
	first := see(t.lab, phase, t.FirstWait)
	if first.Samples == 0 {
		return
	}
	grace := infer.ReleaseGrace
	if first.Detached {
		grace = t.patience
	}
	t.await(grace, func(h *history.History) bool {
		first = t.FirstWait(h, phase)
		return first.Released
	})
	t.react(phase, audit.Hang, 0)
	t.outages = append(t.outages, phase)

	waits := []audit.Timeout{first}
	for t.settle() && wantsAnother(waits) {
		waits = append(waits, t.timeCall(first))
	}
	t.use.Timeout = t.Timeout(waits)
}

// wantsAnother asks for three samples, and five if they disagree. In a long timeout, noise is too small to matter.
func wantsAnother(waits []audit.Timeout) bool {
	const long = 3 * time.Second
	var times []audit.Duration
	for _, w := range waits {
		times = append(times, w.After)
	}
	agree := slices.Max(times)-slices.Min(times) < slices.Min(times)/20
	return waits[0].Seen && waits[0].After.D() < long && (len(waits) < 3 || len(waits) < 5 && !agree)
}

// timeCall leaves the request in flight as soon as its first call is closed, so that its retries do not open a breaker.
func (t *trial) timeCall(first audit.Timeout) audit.Timeout {
	phase := t.inject(audit.Hang.Title(), first.After.D(), t.fault(audit.Hang))
	if first.Released && t.Steady() {
		t.launch(t.interval)
		t.await(2*first.After.D()+time.Second, func(h *history.History) bool { return t.FirstWait(h, phase).Seen })
	} else {
		t.provoke(phase, 1, 0)
	}
	return see(t.lab, phase, t.FirstWait)
}

// trySlow delays calls by as much as the timeout lets pass.
func (t *trial) trySlow() {
	latency := min(time.Second, t.patience/4)
	if timeout := t.use.Timeout; timeout != nil && timeout.Seen {
		latency = max(timeout.After.D()*4/5-t.CallP99.D(), timeout.After.D()/2)
	}
	latency = max(latency.Round(10*time.Millisecond), time.Millisecond)
	phase := t.inject(audit.Slow.Title(), enough, faultproxy.Fault{Latency: &faultproxy.Latency{Delay: latency}})
	t.provoke(phase, 3, enough)
	t.react(phase, audit.Slow, latency)
	t.settle()
}

// canCrowd reports whether many requests can be sent at once, and their calls counted. Browsers and commands are too heavy.
func (t *trial) canCrowd() bool {
	return t.Steady() && !t.Crowded && t.spec.Browser == nil && t.spec.Command == nil && t.Burst > 1
}

// crowd sends a burst into a hang, and counts the calls before any can time out. It leaves the requests in flight.
func (t *trial) crowd(title string) (l audit.Limit) {
	patience := min(time.Second, t.patience/2)
	if timeout := t.use.Timeout; timeout != nil && timeout.Seen {
		patience = min(patience, timeout.After.D()*7/10)
	}
	phase := t.inject(title, patience, t.fault(audit.Hang))
	for range t.Burst {
		t.launch(0)
	}
	t.await(patience+time.Second, func(h *history.History) (settled bool) {
		l, settled = t.Crowd(h, phase, t.Burst, patience)
		return settled
	})
	return l
}

func (t *trial) tryCrowd() {
	const mostBursts = 5
	var crowds []audit.Limit
	for settled := !t.canCrowd(); !settled && len(crowds) < mostBursts; {
		crowds = append(crowds, t.crowd("a burst"))
		var limit audit.Limit
		limit, settled = infer.Limit(crowds)
		if t.use.Limit = &limit; !t.settle() {
			return
		}
	}
}
