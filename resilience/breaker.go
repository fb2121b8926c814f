package resilience

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// State is the position of a circuit breaker.
type State uint8

const (
	// Closed lets calls through.
	Closed State = iota
	// Open refuses calls.
	Open
	// HalfOpen lets a few probes through.
	HalfOpen
)

func (s State) String() string { return enumName(uint8(s), "closed", "open", "half_open") }

// A Breaker stops calls to a dependency that keeps failing. It is safe for concurrent use and
// runs no goroutine.
type Breaker struct {
	cfg     BreakerConfig
	origin  time.Time
	current atomic.Pointer[period]

	mu        sync.Mutex
	changes   []stateChange // not yet announced
	announcer bool          // a goroutine is working through changes
}

// A period is one stay in one state. A call reports to the period that admitted it, so a late
// result cannot affect a later one, and every period starts with a clean record.
type period struct {
	breaker *Breaker
	state   State

	// Closed.
	streak atomic.Int64
	window *window // nil without a rate rule

	// Open.
	since time.Duration

	// HalfOpen, guarded by Breaker.mu.
	probes    map[uint64]time.Duration // when each running probe began
	lastProbe uint64
	passed    int
}

type stateChange struct{ from, to State }

// NewBreaker returns a closed breaker. It panics if cfg is not valid.
func NewBreaker(cfg BreakerConfig) *Breaker {
	mustBeValid(cfg.Validate())
	b := &Breaker{cfg: cfg.withDefaults(), origin: time.Now()}
	b.current.Store(b.newPeriod(Closed))
	return b
}

// Do runs call unless the breaker refuses it with [ErrBreakerOpen], and judges it with [Classify].
func (b *Breaker) Do(call func() error) error {
	p := b.current.Load()
	if p.state != Closed || b.cfg.SlowCall > 0 {
		return b.doWithPermit(call)
	}
	// The common case has no start time to note, and nothing to give back after a panic.
	err := call()
	if err == nil {
		p.countSuccess()
	} else {
		Permit{period: p}.Done(Classify(err))
	}
	return err
}

func (b *Breaker) doWithPermit(call func() error) error {
	permit, err := b.Allow()
	if err != nil {
		return err
	}
	outcome := Ignored // stands if call panics
	defer func() { permit.Done(outcome) }()
	err = call()
	outcome = Classify(err)
	return err
}

// Allow asks to make one call. It returns [ErrBreakerOpen], or a permit to report the outcome on.
func (b *Breaker) Allow() (Permit, error) {
	for {
		p := b.current.Load()
		switch {
		case p.state == Closed:
			permit := Permit{period: p}
			permit.startClock()
			return permit, nil
		case p.state == Open && b.cooling(p):
			return Permit{}, ErrBreakerOpen
		case p.state == Open:
			b.move(p, HalfOpen)
		default:
			if permit, ok := b.admitProbe(p); ok {
				return permit, nil
			}
			if b.current.Load() == p {
				return Permit{}, ErrBreakerOpen
			}
		}
	}
}

// State returns the present state.
func (b *Breaker) State() State {
	if p := b.current.Load(); p.state == Open && !b.cooling(p) {
		b.move(p, HalfOpen)
	}
	return b.current.Load().state
}

func (b *Breaker) now() time.Duration { return time.Since(b.origin) }

func (b *Breaker) cooling(p *period) bool { return b.now()-p.since < b.cfg.Cooldown }

func (b *Breaker) newPeriod(state State) *period {
	p := &period{breaker: b, state: state, since: b.now()}
	switch {
	case state == HalfOpen:
		p.probes = map[uint64]time.Duration{}
	case state == Closed && (b.cfg.FailureRate > 0 || b.cfg.SlowCall > 0):
		p.window = newWindow(b.cfg.Window)
	}
	return p
}

func (b *Breaker) admitProbe(p *period) (Permit, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.now()
	maps.DeleteFunc(p.probes, func(_ uint64, began time.Duration) bool { return now-began >= b.cfg.ProbeTimeout })
	if b.current.Load() != p || len(p.probes)+p.passed >= b.cfg.Probes {
		return Permit{}, false
	}
	p.lastProbe++
	p.probes[p.lastProbe] = now
	return Permit{period: p, probe: p.lastProbe, began: now}, true
}

// move ends the period, unless another goroutine already has.
func (b *Breaker) move(from *period, to State) {
	b.mu.Lock()
	b.moveLocked(from, to)
	b.unlockAndAnnounce()
}

func (b *Breaker) moveLocked(from *period, to State) {
	if b.current.Load() != from {
		return
	}
	b.current.Store(b.newPeriod(to))
	if b.cfg.OnStateChange != nil {
		b.changes = append(b.changes, stateChange{from.state, to})
	}
}

// unlockAndAnnounce lets one goroutine at a time run the hook, which keeps changes in order.
func (b *Breaker) unlockAndAnnounce() {
	defer b.mu.Unlock()
	if b.announcer {
		return
	}
	b.announcer = true
	defer func() { b.announcer = false }()
	for len(b.changes) > 0 {
		change := b.changes[0]
		b.changes = b.changes[1:]
		b.announce(change)
	}
}

func (b *Breaker) announce(change stateChange) {
	b.mu.Unlock()
	defer b.mu.Lock()
	b.cfg.OnStateChange(change.from, change.to)
}
