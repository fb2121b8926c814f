package audit

import (
	"regexp"
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
)

const (
	// idleTime passes before the first request, to show the calls that the target makes anyway.
	idleTime = time.Second
	// coldRequests keep a cold start out of the baseline.
	coldRequests = 3
	// A baseline has baselineRequests, or as few as leastBaseline once it has taken baselineTime.
	baselineRequests, leastBaseline = 40, 8
	baselineTime                    = 8 * time.Second
	// afterglow lets calls that follow a request begin before the next phase does.
	afterglow = 150 * time.Millisecond
	// queueTime is how long a worker may take to start on the work that requests have queued.
	queueTime = 2 * time.Second
)

// survey takes the baseline, and returns a subject for each traffic and each dependency that it calls.
func (a *auditor) survey() []*subject {
	a.listDependencies()
	senders := map[string]*sender{"": a.newSender(scenarios.Traffic{}, "")}
	var sent []*sender
	for _, traffic := range a.session.Scenario().Traffic {
		if traffic.Observe != "" {
			a.note("The traffic %s is only observed, so it was not audited.", traffic.Name)
			continue
		}
		for _, name := range sentNames(traffic) {
			senders[name] = a.newSender(traffic, name)
			sent = append(sent, senders[name])
		}
	}
	a.sleep(idleTime)
	a.warmUp(sent)
	if len(sent) == 0 {
		a.begin(history.Step{Purpose: history.StepIdle}, "no traffic", a.Wait/3)
		a.await(a.Wait/3, func(o audit.Observation) bool { return !o.Scarce && !o.Uncalled })
	}
	for _, s := range sent {
		s.takeBaseline()
	}
	a.begin(history.Step{Purpose: history.StepPrepare}, "healthy", 0) // The baseline must have ended to be judged.
	a.inspect(func(h *history.History) {
		if reason := assert.BrokenBaseline(h, nil); reason != "" && len(sent) > 0 {
			a.stop(history.BaselineBroken, reason)
		}
	})
	for _, s := range sent {
		s.findPooledUses()
	}

	a.judge()
	var subjects []*subject
	for _, d := range a.report.Dependencies {
		for _, u := range d.Uses {
			subjects = append(subjects, newSubject(senders[u.Traffic], d, u))
		}
	}
	if a.alive() && len(subjects) == 0 {
		a.stop(audit.NoCalls, "no request was seen to call a dependency; point the target at the proxies, and send requests that need them")
	}
	return subjects
}

func (a *auditor) listDependencies() {
	a.session.Inspect(func(h *history.History) {
		for _, proxy := range h.Proxies {
			if proxy.Inbound || !a.covers(proxy.Name) {
				continue
			}
			spec := a.proxy(proxy.Name)
			d := history.Dependency{Proxy: proxy.Name, Protocol: string(spec.Protocol()), Stub: len(spec.Stub) > 0}
			switch {
			case proxy.TCP:
				d.Protocol = string(faultproxy.TCP)
			case spec.Protocol() == faultproxy.HTTP2:
				d.Protocol = string(faultproxy.HTTP)
			}
			d.Store = storeOf(d.Protocol + " " + spec.Name + " " + spec.Upstream)
			a.log.Dependencies = append(a.log.Dependencies, d)
		}
	})
}

// These match a dependency's protocol, name and upstream, in that order.
var (
	keyValueStore = regexp.MustCompile(`^redis |^tcp .*(?i:redis|valkey|cache|:6379\b|:11211\b)`)
	database      = regexp.MustCompile(`^(postgres|mysql) |^tcp .*(?i:\bdb\b|database|postgres|mysql|maria|mongo|:5432\b|:3306\b|:27017\b)`)
)

func storeOf(description string) history.Store {
	switch {
	case keyValueStore.MatchString(description):
		return history.KeyValue
	case database.MatchString(description):
		return history.Database
	}
	return ""
}

func (a *auditor) proxy(name string) scenarios.Proxy {
	all := a.session.Scenario().Proxies
	return all[slices.IndexFunc(all, func(p scenarios.Proxy) bool { return p.Name == name })]
}

func (a *auditor) warmUp(senders []*sender) {
	if warmup := a.session.Scenario().Warmup; warmup > 0 {
		for _, s := range senders {
			a.session.SetRate(s.traffic.Name, s.traffic.Rate)
		}
		a.sleep(warmup)
	}
	for _, s := range senders {
		a.session.SetRate(s.traffic.Name, 0)
		for range coldRequests {
			s.send(s.interval)
		}
	}
	a.sleep(afterglow)
}

// takeBaseline goes on while a cache keeps calls scarce, to see it expire.
func (s *sender) takeBaseline() {
	s.bringVisitors(baselineRequests)
	s.begin(history.Step{Purpose: history.StepHealthy, Traffic: s.traffic.Name}, s.traffic.Name+": healthy", min(baselineRequests*s.interval, baselineTime))
	began := time.Now()
	for sent := 0; s.alive() && sent < baselineRequests && (sent < leastBaseline || time.Since(began) < baselineTime); sent++ {
		s.send(s.interval)
		s.sleep(min(time.Since(s.lastSent)/2, afterglow)) // A call that follows an answer must not fall into the next request.
	}
	for s.alive() && s.observe().Scarce && time.Since(began) < s.Wait/3 {
		s.send(s.interval)
	}
	s.sleep(afterglow)
	s.await(queueTime, func(o audit.Observation) bool { return !o.Uncalled })
	s.await(baselineTime, func(o audit.Observation) bool { return !o.Working })
}

// findPooledUses holds each raw connection for a moment, since nothing else shows which traffic uses it.
func (s *sender) findPooledUses() {
	const tries = 3
	s.judge()
	for _, d := range s.log.Dependencies {
		if d.Protocol != string(faultproxy.TCP) || s.report.Use(d.Proxy, s.traffic.Name) != nil {
			continue
		}
		step := history.Step{Purpose: history.StepUse, Proxy: d.Proxy, Traffic: s.traffic.Name, Fault: string(audit.Hang)}
		step.Injected = []string{faultText(d.Proxy, effects[audit.Hang][anyProtocol])}
		s.bringVisitors(tries)
		s.begin(step, d.Proxy+": who uses it", 0)
		for range tries {
			s.launch(s.interval)
			s.await(s.patience, func(o audit.Observation) bool { return o.Struck > 0 || s.inFlight.Load() == 0 })
			if s.observe().Struck > 0 {
				break
			}
		}
		s.begin(history.Step{Purpose: history.StepPrepare}, d.Proxy+": healthy", 0)
		s.drain()
	}
}
