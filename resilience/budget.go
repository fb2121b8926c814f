package resilience

import (
	"cmp"
	"errors"
	"sync"
	"time"
)

// A Budget caps the extra attempts of all a policy's calls together, so that an outage does not
// multiply the load: in any Window, at most Min plus Ratio times the number of calls.
type Budget struct {
	// Ratio is the extra attempts that each call earns. Zero means 0.2.
	Ratio float64
	// Min is the allowance that lets a quiet service retry at all. Zero means 10.
	Min int
	// Window is how long calls and extra attempts are remembered. Zero means 10s.
	Window time.Duration
}

func (b Budget) validate(owner string) error {
	return errors.Join(
		notNegative(owner+".Budget.Ratio", b.Ratio),
		notNegative(owner+".Budget.Min", b.Min),
		notNegative(owner+".Budget.Window", b.Window),
	)
}

type ledger struct {
	ratio, floor float64
	origin       time.Time
	window       *window
	spending     sync.Mutex
}

func newLedger(b Budget) *ledger {
	return &ledger{
		ratio:  cmp.Or(b.Ratio, 0.2),
		floor:  float64(cmp.Or(b.Min, 10)),
		origin: time.Now(),
		window: newWindow(cmp.Or(b.Window, 10*time.Second)),
	}
}

func (l *ledger) earn(now time.Time) { l.window.at(now.Sub(l.origin)).calls.Add(1) }

func (l *ledger) spend() bool {
	l.spending.Lock()
	defer l.spending.Unlock()
	now := time.Since(l.origin)
	bucket := l.window.at(now)
	if t := l.window.sum(now); t.flagged+1 > l.floor+l.ratio*t.calls {
		return false
	}
	bucket.flagged.Add(1)
	return true
}
