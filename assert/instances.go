package assert

import (
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// Each replica and each worker of a target has breakers and limits of its own, so they are judged apart.

// instances keeps the worst finding among replicas or workers, with its figures and evidence.
type instances struct {
	// kind is "replica" or "worker".
	kind    string
	judged  int
	worst   finding
	support support
}

func (in *instances) add(name string, own *evaluation, f finding) {
	in.judged++
	if f.verdict.worseThan(in.worst.verdict) || in.worst.untested && f.verdict == Inconclusive && !f.untested {
		f.message = name + ": " + f.message
		in.worst, in.support = f, own.support
	}
}

func (in *instances) report(ev *evaluation) finding {
	ev.support = in.support
	ev.count(in.kind+"s", in.judged)
	if in.worst.verdict == Pass {
		return pass("It holds on each of %s. %s", format.Count(in.judged, in.kind), in.worst.message)
	}
	return in.worst
}

// perReplica leaves out the replicas that the scenario killed, and those that no request used.
func (ev *evaluation) perReplica(c Calls, judge func(*evaluation, *facts.Dependency) finding, others ...string) finding {
	whole, objection := ev.countable(c, others...)
	if objection.decided() {
		return objection
	}
	all, selection := instances{kind: "replica"}, c.selection(others...)
	for _, selection.Replica = range ev.livingReplicas(c.Proxy) {
		d, own := ev.Dependency(selection), ev.apart()
		if d.CountAttempts(facts.Span{From: ev.Baseline.From, To: ev.span.To}, ev.Select(c.Traffic...)) > 0 {
			all.add("Replica "+selection.Replica, own, judge(own, d))
		}
	}
	if all.judged == 0 {
		return judge(ev, whole)
	}
	return all.report(ev)
}

// livingReplicas returns none for a proxy that has only one.
func (ev *evaluation) livingReplicas(proxy string) []string {
	replicas := ev.ProxyNamed(proxy).Replicas
	if len(replicas) < 2 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(replicas), func(replica string) bool {
		return slices.ContainsFunc(ev.Gaps, func(gap history.Gap) bool {
			return gap.Expected && gap.Proxy == proxy && gap.Replica == replica && gap.Start < ev.span.To
		})
	})
}

// breakerJudge judges the breaker of a replica or of a worker.
type breakerJudge func(*evaluation, *facts.Breaker) finding

// perBreaker judges the breaker of each replica.
func (ev *evaluation) perBreaker(c Calls, judge breakerJudge) finding {
	return ev.perReplica(c, func(ev *evaluation, d *facts.Dependency) finding {
		b := d.Breaker(ev.Select(c.Traffic...))
		if objection := tooFewCallers(b); objection.decided() {
			return objection
		}
		return judge(ev, b)
	})
}

// orEachWorker lets a check hold for the service as a whole, whose workers may share one breaker, or else for each.
func orEachWorker(judge breakerJudge) breakerJudge {
	return func(ev *evaluation, b *facts.Breaker) finding {
		whole := judge(ev, b)
		if whole.verdict == Pass {
			return whole
		}
		all := instances{kind: "worker"}
		for _, worker := range b.Workers() {
			own := ev.apart()
			all.add(ev.workerName(worker.Worker), own, judge(own, worker))
		}
		if all.judged == 0 {
			return unlessWorkersUnclear(b.Dependency, facts.Never, whole)
		}
		return all.report(ev)
	}
}

// unlessWorkersUnclear takes back a failure of the service as a whole, if each of its workers may be in the right.
func unlessWorkersUnclear(d *facts.Dependency, until history.Time, f finding) finding {
	if f.verdict != Fail || !d.WorkersUnclear(until) {
		return f
	}
	return inconclusive("%s. But the service has several workers, and chaos could not find which of them made some of the calls. Run it again on a less busy machine, or with one worker.", f.observation())
}

func (ev *evaluation) workerName(id int32) string {
	for _, worker := range ev.Workers {
		if worker.ID == int(id) {
			return fmt.Sprintf("Process %d of %s", worker.PID, worker.Service)
		}
	}
	return fmt.Sprintf("Worker %d", id)
}

// tooFewCallers objects if the baseline does not show what calling looks like.
func tooFewCallers(b *facts.Breaker) finding {
	switch {
	case b.Usual.Calling == 0:
		return inconclusive("No request called %s in the baseline either, so the absence of calls shows nothing. The answers may be cached, the calls made in the background, or the proxy bypassed.", b.Name)
	case b.Usual.Calling < facts.MinCallers:
		return inconclusive("Only %d of %s called %s in the baseline, too few to tell an open breaker from a cache. Lengthen the baseline, or send requests that miss the cache.",
			b.Usual.Calling, format.Count(b.Usual.Requests, "request"), b.Name)
	}
	return finding{}
}
