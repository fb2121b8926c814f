package experiment

import (
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/cmd/chaos/internal/audit/infer"
	"github.com/chaos/chaos/scenarios"
)

const (
	coldRequests = 3
	idleTime     = time.Second
	// A baseline has baselineRequests, or as few as leastBaseline once it has taken baselineTime.
	baselineRequests, leastBaseline = 40, 8
	baselineTime                    = 8 * time.Second
	// afterglow lets calls that follow a request begin before the next phase does.
	afterglow = 150 * time.Millisecond
)

// survey takes the baseline, and returns a trial for each traffic and each dependency that it may call.
func (l *lab) survey() []*trial {
	var senders []*sender
	for _, spec := range l.session.Scenario().Traffic {
		if spec.Observe == "" {
			senders = append(senders, l.newSender(spec))
		} else {
			l.note("The traffic %s is only observed, so it was not audited.", spec.Name)
		}
	}
	l.warmUp(senders)
	idle := l.beginBaseline("no traffic", idleTime)
	l.sleep(idleTime)

	phases := map[*sender]string{}
	for _, s := range senders {
		phases[s] = l.beginBaseline(s.spec.Name+": healthy", min(baselineRequests*s.interval, baselineTime))
		for sent, began := 0, time.Now(); l.alive() && sent < baselineRequests && (sent < leastBaseline || time.Since(began) < baselineTime); sent++ {
			s.send(s.interval)
		}
		l.sleep(afterglow)
	}
	l.begin("healthy", 0) // The baseline must have ended to be judged.

	var trials []*trial
	l.session.Inspect(func(h *history.History) {
		if reason := assert.BrokenBaseline(h, nil); reason != "" {
			l.stop(history.BaselineBroken, reason)
		}
		for _, proxy := range l.dependencies(h) {
			for _, s := range senders {
				if subject := infer.Learn(h, proxy, s.spec.Name, idle, phases[s]); l.alive() && l.worthTrying(subject) {
					trials = append(trials, &trial{sender: s, Subject: subject, use: audit.Use{Traffic: s.spec.Name, Healthy: subject.Healthy}})
				}
			}
		}
	})
	return trials
}

func (l *lab) beginBaseline(name string, length time.Duration) string {
	_ = l.session.Begin(scenarios.Phase{Name: name, For: length, Baseline: true}) // An error has ended the session.
	return name
}

// warmUp keeps a cold start out of the baseline.
func (l *lab) warmUp(senders []*sender) {
	if warmup := l.session.Scenario().Warmup; warmup > 0 {
		for _, s := range senders {
			l.session.SetRate(s.spec.Name, s.spec.Rate)
		}
		l.sleep(warmup)
	}
	for _, s := range senders {
		l.session.SetRate(s.spec.Name, 0)
		for range coldRequests {
			s.send(s.interval)
		}
	}
	l.sleep(afterglow)
}

func (l *lab) worthTrying(s *infer.Subject) bool {
	const leastCallers = 3
	switch {
	case s.Broken*2 > s.Calls:
		l.note("%d of the %d calls that %s made to %s failed before any fault, so that was not audited. Check the proxy's upstream.", s.Broken, s.Calls, s.Traffic, s.Proxy)
		return false
	case s.TCP: // Only a fault shows who uses a pooled connection.
		return true
	case s.Callers > 0 && s.Callers < leastCallers:
		l.note("Only %d of %d requests of %s called %s, too few to audit. Send requests that miss the cache.", s.Callers, s.Requests, s.Traffic, s.Proxy)
	}
	return s.Callers >= leastCallers
}
