// Package record writes the history of a run while it happens.
package record

import (
	"sync"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/redact"
)

// Changes wait at most this long, which bounds the queue when nobody inspects the history.
const applyInterval = 20 * time.Millisecond

// Recorder collects records from many goroutines. Writers only queue their change, so that a
// slow reader of the history never delays traffic or a proxy, and so never alters what is measured.
type Recorder struct {
	IDs
	start    time.Time
	redactor *redact.Redactor
	stop     chan struct{}
	watchers sync.WaitGroup

	queueMu  sync.Mutex
	queue    []func(*history.History)
	requests int
	gaps     int
	stopped  bool
	// observing maps an inbound proxy to the traffic that its calls count as.
	observing map[string]string

	historyMu sync.Mutex
	history   history.History
	calls     callLog
	idWatches []*idWatch
	phaseCut  bool
	// inspections counts the times that somebody may have taken a snapshot.
	inspections int

	responses responseStore
}

// New starts the run's clock. Without an archive, requests and calls stay in memory. The caller must call Stop.
func New(redactor *redact.Redactor, archive *history.Archive) *Recorder {
	r := &Recorder{IDs: newIDs(), start: time.Now(), redactor: redactor, stop: make(chan struct{})}
	r.history = history.History{RunID: r.RunID(), Start: r.start, Ending: history.Running, Archive: archive}
	r.calls = newCallLog(r)
	if archive == nil {
		r.responses.headers.budget, r.responses.bodies.budget, r.calls.heads.headers.budget = headerBudget, bodyBudget, headerBudget
	}
	r.watchers.Go(r.applyRegularly)
	r.watchers.Go(r.watchForStalls)
	return r
}

// At puts t on the run's clock. The zero time stays zero.
func (r *Recorder) At(t time.Time) history.Time {
	if t.IsZero() {
		return 0
	}
	return t.Sub(r.start)
}

// Now is the present moment on the run's clock. It is never zero, which would mean "did not happen".
func (r *Recorder) Now() history.Time { return max(1, time.Since(r.start)) }

// Redact masks the run's secrets in text.
func (r *Recorder) Redact(text string) string { return r.redactor.Text(text) }

// RedactKey masks a text by which a check finds its records. It masks no more than the judged scenario has masked.
func (r *Recorder) RedactKey(text string) string { return r.redactor.Known(text) }

// Update queues a change. Changes are applied in order, and dropped once recording has stopped.
func (r *Recorder) Update(change func(*history.History)) {
	r.queueMu.Lock()
	defer r.queueMu.Unlock()
	r.enqueue(change)
}

func (r *Recorder) enqueue(change func(*history.History)) {
	if !r.stopped {
		r.queue = append(r.queue, change)
	}
}

// Inspect shows look the history up to now. It must not keep the history or call Inspect.
func (r *Recorder) Inspect(look func(*history.History)) {
	r.historyMu.Lock()
	defer r.historyMu.Unlock()
	r.apply(false)
	r.inspections++
	look(&r.history)
}

// Snapshot returns the history up to now. Unlike Inspect, it holds up no other reader while it is read.
func (r *Recorder) Snapshot() (snapshot *history.History) {
	r.Inspect(func(h *history.History) { snapshot = h.Snapshot() })
	return snapshot
}

// Stop ends recording, so that tearing down leaves no trace, and returns the history.
func (r *Recorder) Stop() *history.History {
	r.historyMu.Lock()
	r.apply(true)
	recorded := r.history
	r.historyMu.Unlock()
	close(r.stop)
	r.watchers.Wait()
	return &recorded
}

func (r *Recorder) apply(last bool) {
	r.queueMu.Lock()
	if r.stopped {
		r.queueMu.Unlock()
		return
	}
	changes, now := r.queue, r.Now()
	r.queue, r.stopped = make([]func(*history.History), 0, len(changes)), last
	r.queueMu.Unlock()

	h := &r.history
	for _, change := range changes {
		change(h)
	}
	h.End = now
	if n := len(h.Phases); n > 0 && h.Phases[n-1].Unfinished && !r.phaseCut {
		h.Phases[n-1].End = now
	}
}

// EndPhase stamps the end of the running phase.
func (r *Recorder) EndPhase(finished bool) {
	end := r.Now()
	r.Update(func(h *history.History) {
		phase := &h.Phases[len(h.Phases)-1]
		phase.End, phase.Unfinished = end, !finished
		r.phaseCut = !finished
	})
}

func (r *Recorder) applyRegularly() {
	ticker := time.NewTicker(applyInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			r.historyMu.Lock()
			r.apply(false)
			r.historyMu.Unlock()
		case <-r.stop:
			return
		}
	}
}

// Gap records a time in which a remote proxy was not heard, and returns its index for CloseGap.
func (r *Recorder) Gap(gap history.Gap) int {
	gap.Reason = r.Redact(gap.Reason)
	r.queueMu.Lock()
	defer r.queueMu.Unlock()
	r.enqueue(func(h *history.History) { h.Gaps = append(h.Gaps, gap) })
	r.gaps++
	return r.gaps - 1
}

// CloseGap ends a gap now.
func (r *Recorder) CloseGap(index int) {
	end := r.Now()
	r.Update(func(h *history.History) { h.Gaps[index].End = end })
}
