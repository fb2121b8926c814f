package audit

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit/internal/gates"
)

// sender sends one traffic's requests. That of calls which need no request has no name, and sends nothing.
type sender struct {
	*auditor
	traffic scenarios.Traffic
	// interval is the time between requests at the traffic's rate.
	interval time.Duration
	// patience is how long a request may take.
	patience time.Duration

	// heavy means that the target took too long to work off a burst to be sent another.
	heavy bool

	lastSent time.Time
	inFlight atomic.Int32
	// ended has a value once a request has ended.
	ended chan struct{}
}

// sentNames are those of a journey's steps, each of which is audited by itself, or else the traffic's own.
func sentNames(traffic scenarios.Traffic) (names []string) {
	if len(traffic.Steps) == 0 {
		return []string{traffic.Name}
	}
	for _, step := range traffic.Steps {
		names = append(names, traffic.Name+"."+step.Name)
	}
	return names
}

func (a *auditor) newSender(traffic scenarios.Traffic, name string) *sender {
	if i := slices.Index(sentNames(traffic), name); len(traffic.Steps) > 0 {
		traffic.Timeout = traffic.Steps[i].Timeout
	}
	traffic.Name = name
	s := &sender{auditor: a, traffic: traffic, interval: 100 * time.Millisecond, patience: a.Wait / 2, ended: make(chan struct{}, 1)}
	if traffic.Rate > 0 {
		s.interval = time.Duration(float64(time.Second) / float64(traffic.Rate))
	}
	if traffic.Timeout > 0 {
		s.patience = traffic.Timeout
	}
	return s
}

// bringVisitors plays a journey up to the step that is audited, so that a fault meets only that step's calls.
func (s *sender) bringVisitors(n int) {
	if len(s.traffic.Steps) == 0 || strings.HasSuffix(s.traffic.Name, "."+s.traffic.Steps[0].Name) {
		return
	}
	s.begin(history.Step{Purpose: history.StepPrepare}, s.traffic.Name+": the steps before", 0)
	if err := s.session.Prepare(s.ctx, s.traffic.Name, n); err != nil && s.alive() {
		s.stop(history.BaselineBroken, "without any fault, "+err.Error())
	}
}

// launch sends a request once the gap has passed since the last, and does not wait for its answer.
func (s *sender) launch(gap time.Duration) {
	if !s.sleep(time.Until(s.lastSent.Add(gap))) {
		return
	}
	s.lastSent = time.Now()
	if s.traffic.Name == "" {
		return
	}
	s.inFlight.Add(1)
	go func() {
		ctx, cancel := context.WithTimeout(s.ctx, s.longest())
		defer cancel()
		s.session.Send(ctx, s.traffic.Name)
		s.inFlight.Add(-1)
		select {
		case s.ended <- struct{}{}:
		default:
		}
	}()
}

// longest lets the traffic's own timeout come first, where it has one.
func (s *sender) longest() time.Duration { return s.patience + time.Second }

// drainTo waits until at most so many requests are in flight, and reports whether that came within the limit.
func (s *sender) drainTo(most int, limit time.Duration) bool {
	for timeout := time.After(limit); int(s.inFlight.Load()) > most; {
		select {
		case <-s.ended:
		case <-timeout:
			return false
		}
	}
	return true
}

func (s *sender) drain() { s.drainTo(0, s.longest()+time.Second) }

// send is launch, and waits for all answers.
func (s *sender) send(gap time.Duration) {
	s.launch(gap)
	s.drain()
}

func (s *sender) light() bool { return gates.Light(s.traffic) }
