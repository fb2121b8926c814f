package resilience_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/resilience"
)

// A model is the breaker's documented behaviour, kept as plain lists with no thought for speed.
type model struct {
	cfg     resilience.BreakerConfig
	now     time.Duration
	state   resilience.State
	since   time.Duration
	running []*modelCall // admitted in this state
	ended   []*modelCall // and counted
	changes []resilience.State
}

type modelCall struct {
	began, ended time.Duration
	failed, slow bool
	permit       resilience.Permit
}

func (m *model) move(to resilience.State) {
	m.state, m.since, m.running, m.ended = to, m.now, nil, nil
	m.changes = append(m.changes, to)
}

func (m *model) look() resilience.State {
	if m.state == resilience.Open && m.now-m.since >= m.cfg.Cooldown {
		m.move(resilience.HalfOpen)
	}
	return m.state
}

func (m *model) allow(c *modelCall) bool {
	switch m.look() {
	case resilience.Open:
		return false
	case resilience.HalfOpen:
		m.running = slices.DeleteFunc(m.running, func(c *modelCall) bool { return m.now-c.began >= m.cfg.ProbeTimeout })
		if len(m.running)+len(m.ended) >= m.cfg.Probes {
			return false
		}
	}
	m.running = append(m.running, c)
	return true
}

func (m *model) done(c *modelCall, outcome resilience.Outcome) {
	i := slices.Index(m.running, c)
	if i < 0 {
		return
	}
	m.running = slices.Delete(m.running, i, i+1)
	if outcome == resilience.Ignored || outcome == resilience.Throttled {
		return
	}
	c.ended, c.failed = m.now, outcome != resilience.Success
	c.slow = m.cfg.SlowCall > 0 && m.now-c.began >= m.cfg.SlowCall
	m.ended = append(m.ended, c)
	switch bad := c.failed || c.slow; {
	case bad && (m.state == resilience.HalfOpen || m.streakTrips() || m.rateTrips()):
		m.move(resilience.Open)
	case m.state == resilience.HalfOpen && len(m.ended) == m.cfg.Probes:
		m.move(resilience.Closed)
	}
}

func (m *model) streakTrips() bool {
	n := m.cfg.ConsecutiveFailures
	return n > 0 && len(m.ended) >= n && !slices.ContainsFunc(m.ended[len(m.ended)-n:], func(c *modelCall) bool { return !c.failed })
}

func (m *model) rateTrips() bool {
	var calls, failed, slow float64
	tenth := m.cfg.Window / 10
	for _, c := range m.ended {
		if m.now/tenth-c.ended/tenth >= 10 {
			continue
		}
		calls++
		if c.failed {
			failed++
		}
		if c.slow {
			slow++
		}
	}
	return calls >= float64(m.cfg.MinCalls) && (m.cfg.FailureRate > 0 && failed/calls >= m.cfg.FailureRate || slow/calls >= 0.5)
}

func randomBreakerConfig(r *rand.Rand) resilience.BreakerConfig {
	cfg := resilience.BreakerConfig{
		Window: time.Duration(1+r.IntN(20)) * time.Second, MinCalls: 1 + r.IntN(8),
		Cooldown: time.Duration(1+r.IntN(3)) * time.Second,
		Probes:   1 + r.IntN(3), ProbeTimeout: time.Duration(1+r.IntN(3)) * time.Second,
	}
	rules := 1 + r.IntN(7)
	if rules&1 != 0 {
		cfg.ConsecutiveFailures = 1 + r.IntN(5)
	}
	if rules&2 != 0 {
		cfg.FailureRate = float64(1+r.IntN(4)) / 4
	}
	if rules&4 != 0 {
		cfg.SlowCall = time.Second
	}
	return cfg
}

func TestTheBreakerFollowsItsModel(t *testing.T) {
	reached := map[resilience.State]int{}
	for seed := range uint64(300) {
		synctest.Test(t, func(t *testing.T) {
			for _, state := range compareWithModel(t, seed) {
				reached[state]++
			}
		})
	}
	if min(reached[resilience.Open], reached[resilience.HalfOpen], reached[resilience.Closed]) < 100 {
		t.Errorf("the walks change state too seldom to prove much: %v", reached)
	}
}

func compareWithModel(t *testing.T, seed uint64) (changes []resilience.State) {
	r := rand.New(rand.NewPCG(seed, 0))
	m := &model{cfg: randomBreakerConfig(r)}
	m.cfg.OnStateChange = func(_, to resilience.State) { changes = append(changes, to) }
	b := resilience.NewBreaker(m.cfg)
	var calls []*modelCall
	for step := range 400 {
		where := fmt.Sprintf("seed %d, step %d", seed, step)
		switch choice := r.IntN(10); {
		case choice < 3:
			c := &modelCall{began: m.now}
			var err error
			c.permit, err = b.Allow()
			equal(t, where+": allowed", err == nil, m.allow(c))
			if err == nil {
				calls = append(calls, c)
			}
		case choice < 7 && len(calls) > 0:
			i := r.IntN(len(calls))
			outcome := resilience.Outcome(max(0, r.IntN(8)-3))
			calls[i].permit.Done(outcome)
			m.done(calls[i], outcome)
			calls = slices.Delete(calls, i, i+1)
		case choice == 7:
			equal(t, where+": state", b.State(), m.look())
		default:
			pause := time.Duration(r.IntN(10)) * 100 * time.Millisecond
			time.Sleep(pause)
			m.now += pause
		}
		equal(t, where+": same changes", slices.Equal(changes, m.changes), true)
	}
	return changes
}
