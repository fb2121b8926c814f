package facts

import (
	"maps"
	"slices"
	"sort"
)

// lastingWorkers counts the calls of each process up to the given time, and those whose process is unknown. It
// returns none unless there are several that last. A process for each call, as under CGI, keeps no breaker or limit.
func (d *Dependency) lastingWorkers(until Time) (counts map[int32]int, unknownShare float64) {
	counts, all := map[int32]int{}, 0
	for call := range d.CausedBy(Span{d.Baseline.From, until}, d.Callers) {
		counts[call.Worker]++
		all++
	}
	unknown := counts[0]
	delete(counts, 0)
	if len(counts) < 2 || all < MinCallers*len(counts) {
		return nil, 0
	}
	return counts, Ratio(unknown, all)
}

// mostUnknown is the share of calls that may lack a worker, since the runner gives up a search that takes too long.
const mostUnknown = 0.05

// WorkersUnclear reports whether several processes made the calls, and too many calls cannot be put down to one.
func (d *Dependency) WorkersUnclear(until Time) bool {
	_, unknown := d.lastingWorkers(until)
	return unknown > mostUnknown
}

// Workers divides the calls by the process that made them, in the order of their IDs. It returns none unless several
// lasting processes made nearly all calls up to the given time.
func (d *Dependency) Workers(until Time) []*Dependency {
	counts, unknown := d.lastingWorkers(until)
	if unknown > mostUnknown {
		return nil
	}
	var workers []*Dependency
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		worker := d.subset(func(call *Call) bool { return call.Worker == id })
		worker.Worker, worker.called = id, make([]bool, len(d.byID))
		for call := range worker.MadeFor(Always, d.Callers) {
			if request := d.likelyCaller(call); request != nil {
				worker.called[request.Index] = true
			}
		}
		workers = append(workers, worker)
	}
	return workers
}

// likelyCaller falls back on the latest request that was in flight as a call began.
func (d *Dependency) likelyCaller(call *Call) *Request {
	if call.Request != nil {
		return call.Request
	}
	for _, request := range slices.Backward(during(d.Requests, (*Request).sent, Until(call.From+1))) {
		if d.Callers.Has(request) && request.End >= call.From {
			return request
		}
	}
	return nil
}

// Workers returns the breaker of each worker, or none where calls are not known to come from several, or never paused.
//
// A request that makes no call does not show which worker turned it away. But workers run the same code, so each is
// open once it has had as many failures in a row as the first one that opened. From then on, until one of its calls
// succeeds, the requests without a call are taken to include its own. Where calls overlap, that count is known only
// to lie between two bounds. A worker is taken to be open from the lower one, and is sure to be from the upper.
func (b *Breaker) Workers() []*Breaker {
	workers := b.Dependency.Workers(Never)
	if workers == nil {
		return nil
	}
	periods := b.QuietPeriods(Since(b.Baseline.To))
	first := slices.IndexFunc(periods, func(p QuietPeriod) bool { return p.Room })
	if first < 0 {
		return nil
	}
	streaks, threshold := make([]failureStreaks, len(workers)), 0
	for i, worker := range workers {
		streaks[i] = worker.failureStreaks()
		// Its breaker was still closed when it let its last call through.
		for call := range worker.MadeFor(Span{b.Baseline.To, periods[first].From}, b.Callers) {
			if call.Troubled {
				threshold = max(threshold, streaks[i].at(call.From)+1)
			}
		}
	}
	if threshold == 0 {
		return nil
	}
	atMost := b.mostFailuresToOpen(streaks, threshold)
	var breakers []*Breaker
	for i, worker := range workers {
		own := b.forWorker(worker, len(workers), func(t Time) bool { return streaks[i].at(t) >= threshold })
		own.mayBeClosed = func(t Time) bool { return streaks[i].at(t) < atMost }
		breakers = append(breakers, own)
	}
	return breakers
}

// mostFailuresToOpen is the longest streak of any worker as the first request was turned away, since one had opened by then.
func (b *Breaker) mostFailuresToOpen(streaks []failureStreaks, least int) int {
	for _, step := range b.Steps(Since(b.Baseline.To)) {
		longest := 0
		for _, own := range streaks {
			longest = max(longest, own.at(step.End+ClockSlack))
		}
		if step.Sign == Quiet && longest >= least {
			return longest
		}
	}
	return least
}

// forWorker keeps the requests that called through the worker, and those without a call while it should be open.
func (b *Breaker) forWorker(worker *Dependency, workers int, shouldBeOpen func(Time) bool) *Breaker {
	own := *b
	own.Dependency, own.steps = worker, nil
	requests, calling := 0, 0
	for _, step := range b.steps {
		open, called := shouldBeOpen(step.Sent), worker.Called(step.Request)
		if called || open && step.Sign != Called {
			own.steps = append(own.steps, step)
		}
		if open {
			requests++
		}
		if open && called {
			calling++
		}
	}
	// A worker that goes on calling for most of its share has no open breaker, whatever the others do.
	if calling >= MinSample && calling*workers*4 >= requests*3 {
		own.steps = slices.DeleteFunc(own.steps, func(step Step) bool { return step.Sign != Called })
	}
	return &own
}

// failureStreaks tells how many calls in a row had failed, each time that the target learnt how one ended.
type failureStreaks []failureStreak

type failureStreak struct {
	at       Time
	failures int
}

func (d *Dependency) failureStreaks() failureStreaks {
	calls := slices.Collect(d.MadeFor(Always, d.Callers))
	sortBy(calls, (*Call).noticed)
	streaks, failures := make(failureStreaks, len(calls)), 0
	for i, call := range calls {
		failures++
		if call.Succeeded && call.noticed() > call.To-ReactionTime {
			failures = 0
		}
		streaks[i] = failureStreak{call.noticed(), failures}
	}
	return streaks
}

func (s failureStreaks) at(t Time) int {
	if i := sort.Search(len(s), func(i int) bool { return s[i].at > t }); i > 0 {
		return s[i-1].failures
	}
	return 0
}
