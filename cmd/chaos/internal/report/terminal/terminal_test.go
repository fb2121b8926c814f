package terminal

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/historytest"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

func screen(t *testing.T, out io.Writer, columns, rows int) *Terminal {
	t.Setenv("TERM", "xterm-256color")
	return &Terminal{out: out, size: func() (int, int) { return columns, rows }, style: newStyles(out, true)}
}

func outage() report.Scenario {
	h := historytest.Outage(100)
	s := report.Summarize("shop.yaml", h, historytest.Judged(h))
	s.Rerun = "chaos run shop.yaml --seed 7"
	return s
}

func midOutage() *history.History {
	h := historytest.Outage(100)
	h.End, h.Ending = 5*time.Second, history.Running
	h.Requests, h.Calls, h.Phases = h.Requests[:50], h.Calls[:50], h.Phases[:2]
	h.Phases[1].End, h.Phases[1].Unfinished = h.End, true
	return h
}

func TestPlainLines(t *testing.T) {
	t.Setenv("CLICOLOR_FORCE", "")
	var b strings.Builder
	term := New(&b)
	watch := term.Watch(t.Context(), "Checkout", nil)
	watch.Progress(midOutage())
	watch.Progress(midOutage())
	watch.Close()
	term.Result(outage())
	want := `[Checkout] starting
[Checkout] phase healthy (2s)
[Checkout] phase outage (4s; payments: hang)

Checkout
  healthy  2s, 20 requests, p99 10ms
    PASS responses: All answered 200.
  outage  payments: hang  4s, 40 requests, 40 errors, p99 1s
    INCONCLUSIVE alert_fires Other (shop.yaml:20): No source answered.
    FAIL timeout_fires payments (shop.yaml:21): Gave up after 1s, not within 600ms.
  recovery  4s, 40 requests, p99 10ms
    no checks

FAIL  1 failed, 1 inconclusive, 1 passed in 10s, seed 7
Recovery was not checked, because the last phase has no checks. Add recovers to it.
Repeat with: chaos run shop.yaml --seed 7
`
	if b.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &b, want)
	}
}

func TestForeignTextIsInert(t *testing.T) {
	const text = historytest.Hostile
	var b strings.Builder
	term, s := New(&b), outage()
	s.Name, s.Rerun, s.Phases[0].Name, s.Phases[0].Injected = text, text, text, []string{text}
	s.Checks[2].Message, s.Checks[2].Subject, s.Checks[2].File = text, text, text
	term.Watch(t.Context(), text, nil).Close()
	term.Result(s)
	term.Summary(report.New(s))
	term.Complain(&b, text)
	fmt.Fprintln(term, text)
	for line := range strings.Lines(b.String()) {
		if strings.ContainsAny(line, "\x1b\a\x00\r") || strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") {
			t.Errorf("live text in %q", line)
		}
	}
}

func TestNoColor(t *testing.T) {
	for value, coloured := range map[string]bool{"": true, "1": false} {
		t.Setenv("NO_COLOR", value)
		var b strings.Builder
		screen(t, &b, 80, 24).Result(outage())
		if got := strings.Contains(b.String(), "31m"); got != coloured {
			t.Errorf("NO_COLOR=%q: red = %v", value, got)
		}
	}
}

func TestLiveViewFitsItsWindow(t *testing.T) {
	h := midOutage()
	h.Faults[0].Description = "hang on " + strings.Repeat("/很长", 30)
	checks := func(*history.History) []assert.Expectation {
		var expect []assert.Expectation
		for range 30 {
			expect = append(expect, assert.Expectation{Phase: "outage", Check: &assert.Responses{}})
		}
		return expect
	}
	for _, size := range [][2]int{{80, 24}, {200, 50}, {30, 8}, {2, 2}} {
		var b strings.Builder
		term := screen(t, &b, size[0], size[1])
		synctest.Test(t, func(t *testing.T) {
			watch := term.Watch(t.Context(), "Checkout", checks)
			watch.Progress(h)
			time.Sleep(repaintEvery + 1)
			watch.Close()
		})
		frames := strings.Split(b.String(), "\r"+ansi.EraseEntireLine)
		lines := strings.Split(strings.TrimSuffix(ansi.Strip(frames[1]), "\r\n"), "\r\n")
		if len(lines) >= size[1] || frames[2] != strings.Repeat(ansi.CursorUp(1)+ansi.EraseEntireLine, len(lines)) {
			t.Errorf("%v: %d lines, or they were not erased:\n%q", size, len(lines), frames)
		}
		for _, line := range lines {
			if ansi.StringWidth(line) >= size[0] {
				t.Errorf("%v: too wide: %s", size, line)
			}
		}
		for _, want := range []string{"3.0s/4s  payments: hang", "▅▆▇▇", "max 1s", "100%", "10/s 10 held", "outage: responses"} {
			if text := strings.Join(lines, "\n"); size[0] >= 80 && !strings.Contains(text, want) {
				t.Errorf("%v: no %q in\n%s", size, want, text)
			}
		}
	}
}

func TestALogShowsTheVerdictsOfAPhaseOnce(t *testing.T) {
	var b strings.Builder
	h := midOutage()
	watch := New(&b).Watch(t.Context(), "Checkout", func(*history.History) []assert.Expectation {
		return []assert.Expectation{{Phase: h.Phases[0].Name, Check: &assert.Responses{}}, {Phase: "outage", Check: &assert.Responses{}}}
	})
	watch.Progress(h)
	watch.restUntil = time.Time{}
	watch.Progress(h)
	watch.Close()
	if log := b.String(); strings.Count(log, "responses") != 1 || !strings.Contains(log, "[Checkout] PASS "+h.Phases[0].Name+": responses: ") {
		t.Errorf("want the verdict of the first phase, and none of the running one, in\n%s", log)
	}
}

func TestStoppedTerminalDoesNotHoldUpTheRun(t *testing.T) {
	reader, writer := io.Pipe()
	watch := New(writer).Watch(context.Background(), "Checkout", nil)
	watch.Progress(midOutage()) // would never return if it wrote
	reader.Close()
	watch.Close()
}

func TestSummaryFitsOneScreen(t *testing.T) {
	var runs []report.Scenario
	for i := range 100 {
		runs = append(runs, report.Scenario{Name: fmt.Sprint(i, strings.Repeat(" long", 20)), Verdict: assert.Pass})
	}
	var b strings.Builder
	screen(t, &b, 80, 24).Summary(report.New(append(runs, outage(), report.Scenario{Name: "Checkout", File: "shop.yaml", Verdict: assert.Pass})...))
	text := ansi.Strip(b.String())
	lines := strings.Split(text, "\r\n")
	if len(lines) > 20 || !strings.Contains(lines[2], "flaky, 1/2 passed") || !strings.Contains(text, "102 runs: 1 failed, 101 passed") {
		t.Errorf("got\n%s", text)
	}
	for _, line := range lines {
		if ansi.StringWidth(line) >= 80 {
			t.Errorf("too wide: %s", line)
		}
	}
}
