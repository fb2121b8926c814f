package terminal

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

const (
	repaintEvery = 100 * time.Millisecond
	// restFactor keeps the view to about a twentieth of one core, however long the history, so that it does not disturb the run.
	restFactor = 20
)

// Checks gives the expectations of a run, whose substitutions are known only once it is under way.
type Checks func(*history.History) []assert.Expectation

// Watch shows one run while it goes on.
type Watch struct {
	terminal *Terminal
	title    string
	began    time.Time
	checks   Checks

	// These belong to the caller of Announce.
	phases, actions, serialRuns int

	// These belong to the caller of Judge. unsettled are the checks of all but the first settledPhases.
	unsettled     []assert.Expectation
	settled       []assert.Result
	settledPhases int
	restUntil     time.Time

	// Only the Watch's own goroutine writes, so that a stopped terminal cannot hold up the run and prolong a fault.
	phase      atomic.Pointer[string]
	view       atomic.Pointer[liveView]
	news       chan string
	stop, done chan struct{}
}

// Watch begins to show a run. Give its Progress to the runner, and Close it when the run has ended.
// The end of ctx is shown as an interruption.
func (t *Terminal) Watch(ctx context.Context, title string, checks Checks) *Watch {
	w := &Watch{
		terminal: t, title: display.Line(title), began: time.Now(), checks: checks,
		news: make(chan string, 256), stop: make(chan struct{}), done: make(chan struct{}),
	}
	t.mu.Lock()
	t.watches = append(t.watches, w)
	t.mu.Unlock()
	w.announce("starting")
	go w.show(ctx.Done())
	return w
}

// Progress takes a snapshot of the run. It keeps nothing of it, and never waits for the terminal.
func (w *Watch) Progress(h *history.History) {
	w.Announce(h)
	w.Judge(h)
}

// Announce is the half of Progress that tells where the run is. It is quick, however long the history.
func (w *Watch) Announce(h *history.History) {
	fresh := h.Phases[w.phases:]
	w.phases = len(h.Phases)
	for _, phase := range fresh {
		facts := append([]string{display.Duration(phase.Planned)}, timeline.Faults(h, phase.Name)...)
		w.announce(fmt.Sprintf("phase %s (%s)", phase.Name, strings.Join(facts, "; ")))
	}
	for _, action := range h.Actions[w.actions:] {
		w.announce(action.Kind + " " + action.Subject + " " + action.Error)
	}
	w.actions = len(h.Actions)
	for _, run := range h.SerialRuns[w.serialRuns:] {
		if run.Skipped == "" {
			w.announce("repeating phase " + run.Name)
		}
	}
	w.serialRuns = len(h.SerialRuns)
	if w.terminal.live() {
		w.phase.Store(new(w.terminal.livePhase(h)))
	}
}

// Judge is the half of Progress that reads the records, for charts and verdicts. It may run beside Announce.
func (w *Watch) Judge(h *history.History) {
	if time.Now().Before(w.restUntil) {
		return
	}
	if w.unsettled == nil && len(h.Phases) > 0 && w.checks != nil {
		w.unsettled = w.checks(h)
	}
	// A phase is settled only once, so that needs no rest.
	start := time.Now()
	for w.settleNextPhase(h) {
		start = time.Now()
	}
	if w.terminal.live() {
		w.view.Store(w.terminal.newLiveView(h, w.settled, w.unsettled))
	}
	// A long reading has had rests of its own.
	took := time.Since(start)
	w.restUntil = start.Add(min(restFactor*took, 4*time.Second+restFactor/4*took))
}

func (w *Watch) settleNextPhase(h *history.History) (settled bool) {
	if w.settledPhases == len(h.Phases) {
		return false
	}
	phase := h.Phases[w.settledPhases].Name
	results, settled := assert.Settled(h, phase, w.unsettled)
	if !settled {
		return false
	}
	w.settled, w.settledPhases = append(w.settled, results...), w.settledPhases+1
	w.unsettled = slices.DeleteFunc(w.unsettled, func(e assert.Expectation) bool { return e.Phase == phase })
	for _, result := range results {
		w.announce(fmt.Sprintf("%s %s: %s", strings.ToUpper(string(result.Verdict)), report.FullLabel(result), result.Message))
	}
	return true
}

// Close removes the run from the screen.
func (w *Watch) Close() {
	close(w.stop)
	<-w.done
	t := w.terminal
	t.mu.Lock()
	defer t.mu.Unlock()
	t.watches = slices.DeleteFunc(t.watches, func(other *Watch) bool { return other == w })
	if t.live() {
		t.repaint("")
	}
}

// announce queues a line for a log, which has no live view.
func (w *Watch) announce(text string) {
	if w.terminal.live() {
		return
	}
	select {
	case w.news <- fmt.Sprintf("[%s] %s", w.title, display.Line(text)):
	default:
	}
}

func (w *Watch) show(interrupted <-chan struct{}) {
	defer close(w.done)
	t := w.terminal
	var ticks <-chan time.Time
	if t.live() {
		ticks = time.Tick(repaintEvery)
	}
	for {
		select {
		case line := <-w.news:
			t.print(line)
		case <-interrupted:
			interrupted = nil
			t.interruption.Do(func() {
				t.print(t.style.unsure.Render("Interrupted: cleaning up and writing reports. Interrupt again to quit at once."))
			})
		case <-ticks:
			t.mu.Lock()
			if t.watches[0] == w {
				t.repaint("")
			}
			t.mu.Unlock()
		case <-w.stop:
			for len(w.news) > 0 {
				t.print(<-w.news)
			}
			return
		}
	}
}

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

func (w *Watch) frame(whole bool, rows int) []string {
	style, elapsed := w.terminal.style, time.Since(w.began)
	lines := []string{fmt.Sprintf("%s %s  %s",
		style.accent.Render(string(spinner[int(elapsed/repaintEvery)%len(spinner)])),
		style.bold.Render(w.title), style.faint.Render(elapsed.Truncate(time.Second).String()))}
	phase, view := w.phase.Load(), w.view.Load()
	if phase == nil {
		return append(lines, style.faint.Render("  setting up"))
	}
	lines = append(lines, *phase)
	if !whole || view == nil {
		return lines
	}
	lines = append(lines, view.charts...)
	// The latest checks matter most where there is no room for all.
	room := max(rows-len(lines)-1, 0)
	if checks := view.checks[max(len(view.checks)-room, 0):]; len(checks) > 0 {
		lines = append(append(lines, ""), checks...)
	}
	return lines
}
