package gates

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

// defaultWarmup keeps a cold start out of the baseline.
const defaultWarmup = time.Second

// subject is one use of a dependency, and the parts that its scenarios share.
type subject struct {
	audit.Use
	dependency audit.Dependency
	// rate is 0 without traffic. mostRate is what a laptop can send without the runner itself falling behind.
	rate, mostRate scenarios.Rate
	warmup         time.Duration
	// step is the traffic, if that is a step of a journey.
	step string
	// proxy names the dependency in a check. answers names the traffic in checks of answers, and callers in checks of
	// calls; each is empty where there is no other traffic to tell it from.
	proxy, answers, callers string
}

func (s Source) subject(d audit.Dependency, u audit.Use) subject {
	sub := subject{Use: u, dependency: d, warmup: cmp.Or(s.Scenario.Warmup, defaultWarmup), proxy: flow.Entry("proxy", flow.Quote(d.Name))}
	for _, t := range s.Scenario.Traffic {
		if slices.ContainsFunc(t.Steps, func(step scenarios.Step) bool { return t.Name+"."+step.Name == u.Traffic }) {
			sub.step = u.Traffic
		} else if t.Name != u.Traffic {
			continue
		}
		sub.rate = cmp.Or(t.Rate, scenarios.Rate(1/max(u.Healthy.RequestP50.D(), 100*time.Millisecond).Seconds()))
		sub.mostRate = 500
		if !Light(t) { // A command or a browser keeps a CPU busy for its whole time.
			sub.mostRate = scenarios.Rate(math.Floor(0.5 / max(u.Healthy.RequestP50.D(), time.Millisecond).Seconds()))
		}
		sub.mostRate = max(sub.mostRate, sub.rate)
		break
	}
	if u.Traffic != "" && (len(s.Scenario.Traffic) > 1 || sub.step != "") {
		sub.answers = flow.Entry("traffic", flow.Quote(u.Traffic))
	}
	if len(d.Uses) > 1 {
		sub.callers = sub.answers
	}
	return sub
}

// Light reports whether many requests of a traffic can be sent at once. Browsers and commands are too heavy.
func Light(t scenarios.Traffic) bool { return t.Request != nil || t.GRPC != nil || len(t.Steps) > 0 }

// timeFor is how long it takes to send so many requests.
func timeFor(requests float64, rate scenarios.Rate) time.Duration {
	if rate == 0 {
		return 0
	}
	return time.Duration(requests / float64(rate) * float64(time.Second))
}

func seconds(d time.Duration) time.Duration { return (d + time.Second - 1).Truncate(time.Second) }

// withMargin allows half as much again, and a little for a busy machine.
func withMargin(d audit.Duration) time.Duration {
	return (d*3/2 + audit.Duration(200*time.Millisecond)).RoundUp().D()
}

// callTime is how long so many calls are in coming, where a cache or the target's own timer sets their pace.
func (s subject) callTime(calls int) time.Duration {
	if !s.Healthy.Cached && !s.Healthy.Background {
		return 0
	}
	return time.Duration(calls) * s.Healthy.CallGap.D()
}

func (s subject) healthy() phase {
	// Checks need 10 requests and 3 calls to know what is usual.
	p := phase{name: "healthy", length: seconds(max(timeFor(20, s.rate), s.Healthy.FirstCall.D()*3/2+s.callTime(4), time.Second))}
	if s.Healthy.Cached {
		p.length = max(p.length, seconds(timeFor(40, s.rate)))
	}
	if s.Traffic != "" {
		p.checks = []*check{s.responses(statuses(s.Healthy.Statuses))}
	}
	return p
}

// recoveryTime is twice the longest that the audit saw, since where in a cooldown or a round of health checks a fault
// ends is chance.
func (s subject) recoveryTime() time.Duration {
	var slowest audit.Duration
	if s.Recovery != nil && s.Recovery.Seen {
		slowest = s.Recovery.After
	}
	if s.Breaker.Opened() && s.Breaker.Cooldown != nil {
		slowest = max(slowest, s.Breaker.Cooldown.After)
	}
	return seconds(2*slowest.D() + time.Second + timeFor(1, s.rate))
}

func (s subject) recovery() phase { return s.recoveryWithin("recovery", s.recoveryTime()) }

func (s subject) recoveryWithin(name string, within time.Duration) phase {
	p := phase{name: name, length: within + seconds(max(timeFor(40, s.rate), s.callTime(2))), untilPass: true}
	if s.Traffic != "" {
		p.checks = []*check{{text: flow.Entry("recovers", flow.Mapping(s.answers, flow.Entry("within", within)))}}
	}
	return p
}

// faulted is a phase with the faults of a reaction. Its requests go one at a time, as the audit's did, so that none
// queues behind another, and the first has made all its attempts before others open a breaker.
func (s subject) faulted(r audit.Reaction) phase {
	const requests = 3
	wait := max(r.Wait, r.Longest)
	if r.Unanswered {
		wait = audit.Duration(time.Second) // There is no keeping such requests apart.
	}
	p := phase{name: r.Fault.Title(), faults: r.Injected, onlyStep: s.step}
	interval := wait.D() * 5 / 4
	if rate := rateOf(interval); rate < s.rate && !s.Healthy.Background {
		p.rate = rate
	}
	callers := requests * float64(s.Healthy.Requests) / float64(max(s.Healthy.Callers, 1))
	sending := timeFor(min(callers, 4*requests), cmp.Or(p.rate, s.rate))
	// A request that is in flight as the phase ends counts as late only if it has waited for half of it.
	p.length = seconds(max(sending, 2*withMargin(wait)+interval, 2*time.Second) + s.callTime(2))
	return p
}

// rateOf is a round rate that leaves at least the interval between requests.
func rateOf(interval time.Duration) scenarios.Rate {
	perSecond := 1 / max(interval, time.Millisecond).Seconds()
	if perSecond >= 1 {
		return scenarios.Rate(math.Floor(perSecond))
	}
	return scenarios.Rate(max(math.Floor(perSecond*60), 1) / 60)
}

func statuses(codes []int) string {
	codes = slices.Compact(slices.Sorted(slices.Values(codes)))
	if len(codes) == 1 {
		return flow.Entry("status", codes[0])
	}
	return flow.Entry("status", strings.ReplaceAll(fmt.Sprint(codes), " ", ", "))
}

func (s subject) responses(settings ...string) *check {
	return &check{text: flow.Entry("responses", flow.Mapping(append([]string{s.answers}, settings...)...))}
}

// served expects these statuses of all requests, or else of half of them. An audit's few requests can miss the
// moment of a failover, and one lost request must not leave the failover itself unchecked.
func (s subject) served(settings ...string) *check {
	c := s.responses(settings...)
	c.looser = s.responses(append(settings, "success_rate: 50%")...)
	return c
}

func (s subject) calls(name string, settings ...string) *check {
	// A retry may go to a standby, which takes no share of the load.
	others := map[string][]string{"retries": slices.Concat(s.Replicas, s.Standbys), "bulkhead_holds": slices.Clone(s.Replicas)}[name]
	if len(others) > 0 {
		for i, other := range others {
			others[i] = flow.Quote(other)
		}
		settings = append(settings, flow.Entry("replicas", "["+strings.Join(others, ", ")+"]"))
	}
	return &check{text: flow.Entry(name, flow.Mapping(append([]string{s.proxy, s.callers, s.ownCalls()}, settings...)...))}
}

// ownCalls keeps health checks, which the faults spare too, out of a check.
func (s subject) ownCalls() string {
	if !s.Healthy.Polled || len(s.Healthy.Operations) != 1 || s.Healthy.Operations[0].Path == "" {
		return ""
	}
	o := s.Healthy.Operations[0]
	return flow.Entry("match", flow.Mapping(flow.Entry("method", flow.Quote(o.Method)), flow.Entry("path", flow.Quote(o.Path))))
}

func (c *check) measured(value fmt.Stringer) *check {
	c.comment = "measured " + value.String()
	return c
}

// users holds them to what they got: their answers, and their wait. It never asks for an error.
func (s subject) users(r audit.Reaction) (checks []*check) {
	if s.Healthy.Background && s.Traffic != "" {
		return []*check{s.responses(statuses(s.Healthy.Statuses)), s.waits(s.Healthy.RequestP99)}
	}
	served := statuses(slices.Concat(r.Statuses, s.Healthy.Statuses))
	switch {
	case r.Requests == 0:
		return nil
	case r.Failed == 0:
		checks = append(checks, s.served(served))
	case r.Requests >= 10 && r.Failed*4 < r.Requests*3:
		// Which replica a request goes to is chance, so a share gets a wide margin.
		checks = append(checks, s.responses(served, fmt.Sprintf("success_rate: %d%%", (r.Requests-r.Failed)*100/r.Requests/2)))
	}
	if r.Failed == 0 && r.Changed && r.Partial == nil && s.Fallback != nil && slices.Contains(s.Fallback.Statuses, r.Status) {
		fallback := s.fallback()
		fallback.guess = !r.Fault.TakesAway() // The fallback is learnt from outages, and other errors may read differently.
		checks = append(checks, fallback)
	}
	if r.Failed == 0 && !r.Changed {
		checks = append(checks, s.noFallback()...)
	}
	switch {
	case r.Unanswered:
	case r.Failed > 0: // A failure may be a broken connection, which is no answer.
		checks = append(checks, s.waits(max(r.Wait, r.Longest), "success_rate: 0%"))
	default:
		checks = append(checks, s.waits(max(r.Wait, r.Longest)))
	}
	return checks
}

// waits allows for one request that a busy machine holds up, where that would be all of the wait.
func (s subject) waits(longest audit.Duration, settings ...string) *check {
	const hiccup = audit.Duration(200 * time.Millisecond)
	return s.responses(append([]string{flow.Entry("max", withMargin(max(longest, hiccup)))}, settings...)...).measured(longest)
}

func (s subject) fallback() *check {
	var mark string
	switch f := s.Fallback; {
	case f.JSON != nil:
		mark = flow.Entry("json", string(f.JSON))
	case f.Contains != "":
		mark = flow.Entry("contains", flow.Quote(f.Contains))
	case f.NotContains != "":
		mark = flow.Entry("not_contains", flow.Quote(f.NotContains))
	}
	return &check{text: flow.Entry("fallback_renders", flow.Mapping(s.answers, statuses(s.Fallback.Statuses), mark))}
}

// jsonText finds the values that are plain text. A body has them as they are, however it is laid out.
var jsonText = regexp.MustCompile(`:\s*("[\w ]+")`)

// noFallback holds users to the real answer, where the fallback has the status of one and would pass for it.
func (s subject) noFallback(settings ...string) []*check {
	f := s.Fallback
	if f == nil || !slices.ContainsFunc(f.Statuses, func(status int) bool { return slices.Contains(s.Healthy.Statuses, status) }) {
		return nil
	}
	var mark string
	switch text := jsonText.FindSubmatch(f.JSON); {
	case text != nil:
		mark = flow.Entry("not_contains", flow.Quote(string(text[1])))
	case f.Contains != "":
		mark = flow.Entry("not_contains", flow.Quote(f.Contains))
	case f.NotContains != "":
		mark = flow.Entry("contains", flow.Quote(f.NotContains))
	default:
		return nil
	}
	return []*check{s.responses(append([]string{mark}, settings...)...)}
}
