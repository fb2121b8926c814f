package audit

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// idleCalls are those before the first request, by proxy and operation, each with the start of the last one.
type idleCalls struct {
	last  map[[2]string]facts.Time
	until facts.Time
}

func findIdleCalls(h *history.History) idleCalls {
	idle := idleCalls{last: map[[2]string]facts.Time{}, until: h.End}
	if len(h.Requests) > 0 {
		idle.until = h.Requests[0].Due
	}
	for _, call := range h.Calls {
		if call.Start < idle.until && call.Head != nil {
			idle.last[[2]string{call.Proxy, call.Operation()}] = call.Start
		}
	}
	return idle
}

func (idle idleCalls) has(proxy, operation string) bool {
	_, called := idle.last[[2]string{proxy, operation}]
	return called
}

// survey finds which traffic calls which dependency.
func survey(h *history.History) []*subject {
	idle := findIdleCalls(h)
	var subjects []*subject
	var allHealthy history.Phase
	for _, step := range h.Audit.Steps {
		if step.Purpose != history.StepHealthy && step.Purpose != history.StepIdle {
			continue
		}
		phase := phaseOf(h, step)
		if allHealthy.Name == "" {
			allHealthy = phase
		}
		allHealthy.End = phase.End
		if step.Purpose == history.StepHealthy {
			subjects = append(subjects, surveyTraffic(h, step.Traffic, phase, idle)...)
		}
	}
	var unused []string
	for _, d := range h.Audit.Dependencies {
		if slices.ContainsFunc(subjects, func(s *subject) bool { return slices.Contains(s.members(), d.Proxy) }) {
			continue
		}
		s := &subject{dependency: d, baseline: allHealthy}
		if s.learnOwnWork(h) {
			subjects = append(subjects, s)
		} else {
			unused = append(unused, d.Proxy)
		}
	}
	for _, s := range subjects {
		s.unused = unused
	}
	return subjects
}

func surveyTraffic(h *history.History, traffic string, baseline history.Phase, idle idleCalls) (subjects []*subject) {
	var used []string
	for _, d := range h.Audit.Dependencies {
		s := &subject{Use: Use{Traffic: traffic}, dependency: d, baseline: baseline}
		if !s.learn(h, idle) {
			continue
		}
		used = append(used, d.Proxy)
		i := slices.IndexFunc(subjects, s.takesTurnsWith)
		if i < 0 {
			subjects = append(subjects, s)
			continue
		}
		group := &subject{Use: Use{Traffic: traffic, Replicas: append(subjects[i].Replicas, d.Proxy)}, dependency: subjects[i].dependency, baseline: baseline}
		group.learn(h, idle)
		subjects[i] = group
	}
	for _, s := range subjects {
		s.others = used
	}
	return subjects
}

// takesTurnsWith reports whether two proxies are replicas: they get the same calls, but never from the same request.
func (s *subject) takesTurnsWith(other *subject) bool {
	if s.dependency.Protocol != other.dependency.Protocol || !maps.Equal(s.operations, other.operations) ||
		min(len(s.callers), len(other.callers)) < facts.MinCallers {
		return false
	}
	for request := range s.callers {
		if other.callers[request] {
			return false
		}
	}
	return true
}

// routeUse divides the calls on a route by whether a request was waiting for them.
type routeUse struct {
	awaited, late []*facts.Call
	named         int
}

// learn reads the baseline, and reports whether the traffic uses the dependency.
func (s *subject) learn(h *history.History, idle idleCalls) bool {
	e := s.excerpt(h)
	s.learnAnswers(e)
	routes := map[string]*routeUse{}
	for _, call := range e.Begun(e.window) {
		if routes[call.Route.Name] == nil {
			routes[call.Route.Name] = &routeUse{}
		}
		use := routes[call.Route.Name]
		if call.Attribution == facts.ByID {
			use.named++
		}
		if call.Request != nil && call.From <= call.Request.End {
			use.awaited = append(use.awaited, call)
		} else {
			use.late = append(use.late, call)
		}
	}
	calledWhenIdle := func(route string) bool {
		return slices.ContainsFunc(s.members(), func(proxy string) bool { return idle.has(proxy, route) })
	}
	hasOwnRoute := s.dependency.Store == "" && slices.ContainsFunc(slices.Collect(maps.Keys(routes)), func(name string) bool {
		return !calledWhenIdle(name) && len(routes[name].awaited) >= facts.MinCallers
	})
	var awaited, work []*facts.Call
	s.polls = map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(routes)) {
		use := routes[name]
		all := slices.Concat(use.awaited, use.late)
		anyway := calledWhenIdle(name)
		caused := use.named > 0 || len(all)*2 >= s.Healthy.Requests && !anyway
		// Work that is begun as a request is answered races with that answer, and loses now and then.
		races := caused && len(use.late) > 2 && len(use.awaited)*10 < min(len(all), s.Healthy.Requests)*9 && !s.opaque()
		switch {
		case anyway && use.named == 0 && hasOwnRoute:
			s.polls[name] = true // Slow requests are in flight for most health checks, too.
		case caused && all[0].Role() == history.Read && len(all)*2 < s.Healthy.Requests:
			awaited = append(awaited, all...) // A cache that refreshes its pages in the background.
		case races:
			work = append(work, all...)
		case len(use.awaited) > len(use.late) && (caused || !anyway || len(use.awaited) >= facts.MinCallers),
			use.named > 0 && len(use.awaited)*2 > use.named:
			awaited = append(awaited, use.awaited...)
			// A stray call or two can be those of the requests before the baseline.
			s.Healthy.Crowded = s.Healthy.Crowded || use.named == 0 && len(use.late) > 2 && !s.opaque()
		case caused, !anyway && all[0].Role() != history.Read && (!s.opaque() || len(all) >= facts.MinCallers):
			work = append(work, all...)
		default:
			s.polls[name] = true
		}
	}
	s.Healthy.Background = len(awaited) == 0 && len(work) > 0
	if s.Healthy.Background {
		awaited = work
	}
	s.learnCalls(e, awaited)
	for key := range idle.last {
		if slices.Contains(s.members(), key[0]) && !s.operations[key[1]] && !s.opaque() && s.dependency.Store == "" {
			s.polls[key[1]] = true
		}
	}
	if s.opaque() {
		clear(s.polls)
	}
	s.Healthy.Polled = len(s.polls) > 0 || s.Healthy.Traced && slices.ContainsFunc(e.Calls, func(c *facts.Call) bool { return c.Attribution != facts.ByID }) ||
		s.Healthy.TraceHeader != "" && slices.ContainsFunc(awaited, func(c *facts.Call) bool { return idle.has(c.Proxy, c.Route.Name) })
	return len(awaited) > 0 || s.usesPool(h)
}

// learnOwnWork reports whether the target calls the dependency without any request, for more than a health check.
func (s *subject) learnOwnWork(h *history.History) bool {
	s.Healthy.Background = true
	e := s.excerpt(h)
	calls := e.calls()
	if len(h.Requests) > 0 {
		calls = slices.DeleteFunc(calls, func(c *facts.Call) bool { return c.Role() != history.Write || len(e.original(c).Requests) > 0 })
	}
	s.learnCalls(e, calls)
	return len(calls) >= 2
}

func (s *subject) learnAnswers(e *excerpt) {
	var times []time.Duration
	for _, request := range e.requests() {
		s.Healthy.Requests++
		if !request.Answered() {
			continue
		}
		times = append(times, request.Took)
		if !slices.Contains(s.Healthy.Statuses, request.Response.Status) {
			s.Healthy.Statuses = append(s.Healthy.Statuses, request.Response.Status)
		}
		if !slices.Contains(s.bodies, request.Response.Body) {
			s.bodies = append(s.bodies, request.Response.Body)
		}
	}
	sorted := facts.Sorted(times)
	s.Healthy.RequestP50, s.Healthy.RequestP99 = Duration(sorted.Median()), Duration(sorted.Quantile(0.99))
}

// learnCalls is given the subject's own calls in the baseline.
func (s *subject) learnCalls(e *excerpt, calls []*facts.Call) {
	healthy := &s.Healthy
	slices.SortFunc(calls, func(a, b *facts.Call) int { return int(a.From - b.From) })
	s.operations, s.callers = map[string]bool{}, map[int]bool{}
	var times []time.Duration
	contents, named, last := map[uint64]bool{}, 0, e.window.From
	if s.Traffic == "" && len(calls) > 0 {
		healthy.FirstCall, last = Duration(calls[0].From), calls[0].From
	}
	for _, call := range calls {
		record := e.original(call)
		s.operations[call.Route.Name], contents[call.Content] = true, true
		if call.Request != nil {
			s.callers[e.requestAt[call.Request.Index]] = true
		}
		if call.Ending == facts.Completed {
			times = append(times, call.Length())
		}
		if len(record.Requests) > 0 {
			named++
			healthy.CarriesID = healthy.CarriesID || !record.TracedOnly
		}
		healthy.Pooled = healthy.Pooled || record.Reused
		healthy.GRPC = healthy.GRPC || call.GRPC
		healthy.CallGap, last = max(healthy.CallGap, Duration(call.From-last)), call.From
	}
	healthy.Calls, healthy.Callers, s.distinct = len(calls), len(s.callers), len(contents) == len(calls) && len(calls) > 1
	healthy.CallP99 = Duration(facts.Sorted(times).Quantile(0.99))
	healthy.Traced = named > 0 && named*2 >= len(calls)
	healthy.TraceHeader = traceHeader(calls)
	switch {
	case s.opaque() && !healthy.Background:
		healthy.CallP99, healthy.Pooled = healthy.RequestP99, healthy.Callers*2 <= healthy.Requests
	case !healthy.Background:
		healthy.Cached = healthy.Callers*10 < healthy.Requests*9
	}
	if s.hidden() {
		healthy.CallGap = 0
	}
	s.learnOperations(e, calls)
}

// traceHeader names a header by which nearly all of the calls name their request.
func traceHeader(calls []*facts.Call) string {
	for _, name := range []string{"traceparent", "X-Request-Id"} {
		n := 0
		for _, call := range calls {
			if call.Attribution == facts.ByID && call.Header.Get(name) != "" {
				n++
			}
		}
		if n > 0 && n*10 >= len(calls)*9 {
			return name
		}
	}
	return ""
}

// learnOperations also looks inside transactions, which count as one call each.
func (s *subject) learnOperations(e *excerpt, calls []*facts.Call) {
	for _, call := range e.statements().Begun(e.window) {
		own := s.operations[call.Route.Name] || call.Statement != nil && e.original(call).Transaction != 0 && slices.ContainsFunc(calls, func(try *facts.Call) bool {
			return e.original(try).Conn == e.original(call).Conn && e.original(try).Transaction == e.original(call).Transaction
		})
		operation := Operation{Role: call.Role()}
		switch {
		case !own || slices.Contains([]history.Role{history.Opaque, history.Login, history.Housekeeping}, operation.Role):
			continue
		case call.Statement != nil:
			operation.Command, operation.Shape, operation.Key = call.Statement.Command, call.Statement.Shape, call.Statement.Key
		case call.GRPC:
			operation.Method, operation.Path = call.Method, call.Path
		default:
			operation.Method, operation.Path, _ = strings.Cut(call.Route.Name, " ")
		}
		s.Healthy.Writes = s.Healthy.Writes || operation.Role == history.Write
		if !slices.Contains(s.Healthy.Operations, operation) {
			s.Healthy.Operations = append(s.Healthy.Operations, operation)
		}
	}
}

// usesPool reports whether a request was seen to send bytes on a raw connection that was already open.
func (s *subject) usesPool(h *history.History) bool {
	return slices.ContainsFunc(h.Audit.Steps, func(step history.Step) bool {
		return step.Purpose == history.StepUse && s.owns(step) && s.excerpt(h, step).heldRequest()
	})
}

func (e *excerpt) heldRequest() bool {
	return slices.ContainsFunc(e.stalls(), func(s facts.Stall) bool { return s.Waiter != nil })
}
