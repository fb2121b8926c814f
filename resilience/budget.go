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

// budget keeps the count for a Budget.
type budget struct {
	ratio, floor float64
	origin       time.Time
	window       *window
	withdrawing  sync.Mutex
}

func newBudget(b Budget) *budget {
	return &budget{
		ratio:  cmp.Or(b.Ratio, 0.2),
		floor:  float64(cmp.Or(b.Min, 10)),
		origin: time.Now(),
		window: newWindow(cmp.Or(b.Window, 10*time.Second)),
	}
}

func (b *budget) deposit(now time.Time) { b.window.at(now.Sub(b.origin)).calls.Add(1) }

func (b *budget) withdraw() bool {
	b.withdrawing.Lock()
	defer b.withdrawing.Unlock()
	now := time.Since(b.origin)
	bucket := b.window.at(now)
	if t := b.window.sum(now); t.flagged+1 > b.floor+b.ratio*t.calls {
		return false
	}
	bucket.flagged.Add(1)
	return true
}
