package audit

import (
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// experiment is a row of the audit. It leaves the target recovered, or ends the audit.
type experiment struct {
	// name is what --skip takes.
	name string
	// applies is asked when its turn comes, so it may rest on what earlier experiments saw.
	applies func(*subject) bool
	run     func(*subject)
	// takes is how long it usually does, for the time left.
	takes time.Duration
}

const short, long = 300 * time.Millisecond, 2 * time.Second

// rounds are made in order, each on every subject. The later ones can leave the target stuck for good.
var rounds = [][]experiment{{
	{"failover", mayHaveReplicas, tryFailover, long},
	{"timeout", always, tryHang, long},
	{"slow_query", awaitedAnd(audit.SlowQuery), tryStall(audit.SlowQuery), long},
	{"failover", hasReplicas, tryTroubledReplica, long},
	{"breaker", (*subject).countable, tryBreaker, 2 * long},
	{"attempts", always, tryAttempts, short},
	{"stale", servesStale, tryLongOutage, 5 * long},
	{"throttling", injects(audit.Throttled), tryOnce(audit.Throttled), short},
	{"not_found", awaitedAnd(audit.NotFound), tryNotFound, short},
	{"resets", notYet(audit.Reset), tryResets, short},
	{"refusals", awaitedAnd(audit.Refused), tryRefusal, short},
	{"duplicate_writes", losesReplies, tryLostReply, short},
	{"conflict", writesAnd(audit.Conflict), tryConflict, short},
	{"read_only", writesAnd(audit.ReadOnly), tryReadOnly, short},
	{"latency", (*subject).awaited, tryLatency, long / 2},
	{"body", timesOutAnd(audit.StalledBody), trySlowBody, long},
	{"body", awaitedAnd(audit.CutBody), tryOnce(audit.CutBody), short},
	{"body", leavesErrorBodies, tryErrorBody, short},
	{"concurrency", (*subject).crowdable, tryCrowd, long},
	{"connect", timesOutAnd(audit.Blackhole), tryBlackhole, long},
	{"dns", timesOutAnd(audit.DNSTimeout), tryDNSTimeout, long},
	{"dead_connections", keepsConnections, trySilentDrop, long},
	{"search", searches, trySearch, 10 * long},
}, {
	{"pairs", pairsUp, tryPairs, long},
}, {
	{"retry_after", honoursRetryAfter, tryLongWait, long},
}, {
	{"dns", awaitedAnd(audit.DNSMoved), tryDNSMove, long},
}}

func always(*subject) bool { return true }

func injects(kind audit.Fault) func(*subject) bool {
	return func(s *subject) bool { return s.can(kind) }
}

func awaitedAnd(kind audit.Fault) func(*subject) bool {
	return func(s *subject) bool { return !s.Healthy.Background && s.can(kind) }
}

func writesAnd(kind audit.Fault) func(*subject) bool {
	return func(s *subject) bool { return s.Healthy.Writes && s.can(kind) }
}

// timesOutAnd leaves out what a target without any timeout is known to wait for.
func timesOutAnd(kind audit.Fault) func(*subject) bool {
	return func(s *subject) bool { return s.awaited() && s.timeout() > 0 && s.can(kind) }
}

func notYet(kind audit.Fault) func(*subject) bool {
	return func(s *subject) bool {
		_, tried := s.Reaction(kind)
		return !tried
	}
}

func tryOnce(kind audit.Fault) func(*subject) { return func(s *subject) { s.try(kind, 1) } }

func experimentNames() (names []string) {
	for _, e := range slices.Concat(rounds...) {
		if !slices.Contains(names, e.name) {
			names = append(names, e.name)
		}
	}
	return names
}

// experimentName also takes a row's label as the report prints it.
func experimentName(typed string) string {
	return strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(strings.TrimSpace(typed)))
}

// task is an experiment on a subject.
type task struct {
	experiment
	subject *subject
}

// visitors is about the most requests that it sends under its faults.
func (t task) visitors() int {
	switch t.name {
	case "breaker", "concurrency", "search":
		return 4*leastFailures + 2*t.subject.Burst
	}
	return leastFailures
}

func (a *auditor) plan(subjects []*subject) (tasks []task) {
	for _, round := range rounds {
		for _, s := range subjects {
			for _, e := range round {
				if !slices.ContainsFunc(a.Skip, func(name string) bool { return experimentName(name) == e.name }) {
					tasks = append(tasks, task{e, s})
				}
			}
		}
	}
	return tasks
}

func (a *auditor) experimentOn(subjects []*subject) {
	a.subjects = subjects
	for _, s := range subjects {
		s.quicken()
	}
	tasks, clock := a.plan(subjects), progressClock{began: time.Now()}
	for i, t := range tasks {
		if !a.alive() {
			return
		}
		if !t.applies(t.subject) {
			continue
		}
		if clock.done == 0 {
			a.announce(clock, tasks[i:])
		}
		if !a.perform(t) {
			return
		}
		clock.done, clock.planned = clock.done+1, clock.planned+t.takes
		a.announce(clock, tasks[i+1:])
	}
}

// perform reports whether the experiment was finished. The steps of one that was not are marked, so that nothing is read from them.
func (a *auditor) perform(t task) bool {
	first := len(a.log.Steps)
	t.subject.bringVisitors(t.visitors())
	t.run(t.subject)
	if !a.trustworthy() {
		for i := range a.log.Steps[first:] {
			a.log.Steps[first+i].Unfinished = true
		}
		return false
	}
	t.subject.refresh()
	return true
}

// progressClock sets the time that experiments were to take against the time that they took.
type progressClock struct {
	began   time.Time
	done    int
	planned time.Duration
}

func (a *auditor) announce(clock progressClock, left []task) {
	if a.Progress == nil {
		return
	}
	p := Progress{Done: clock.done, Total: clock.done, Report: a.report}
	a.inspect(func(h *history.History) { p.History = h.Snapshot() })
	p.History.Audit = new(a.log)
	p.History.Audit.Steps = slices.Clone(a.log.Steps)
	for _, t := range left {
		if t.applies(t.subject) {
			p.Total, p.Left = p.Total+1, p.Left+t.takes
		}
	}
	// The first few experiments say little about the rest.
	const doubt = 20 * time.Second
	p.Left = time.Duration(float64(p.Left) * float64(time.Since(clock.began)+doubt) / float64(clock.planned+doubt))
	a.Progress(p)
}
