//go:build unix

package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/chaos/chaos/assert"
)

func (p *process) read(name string) string {
	text, _ := os.ReadFile(p.path(name))
	return string(text)
}

// startRemoteProxy runs a `chaos proxy` with one proxy, db, and returns its control URL.
func startRemoteProxy(t *testing.T, upstream string) string {
	cmd := exec.CommandContext(t.Context(), "chaos", "proxy", "--proxy", "db=0="+upstream, "--control", "127.0.0.1:0")
	stdout, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	control := regexp.MustCompile(`(?i)control.*(http://127\.0\.0\.1:\d+)`)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if match := control.FindStringSubmatch(lines.Text()); match != nil {
			return match[1]
		}
	}
	t.Fatal("chaos proxy did not say where its control API is")
	return ""
}

func (p *process) remoteFaults(control string) int {
	p.Helper()
	response, err := http.Get(control + "/v1/proxies/db/faults")
	p.must(err)
	defer response.Body.Close()
	var faults []json.RawMessage
	p.must(json.NewDecoder(response.Body).Decode(&faults))
	return len(faults)
}

// The undo lasts until the test has seen the fault go, so a fault that waited for it would never go.
func TestLiftingAFaultWaitsForNoUndo(t *testing.T) {
	const scenario = `
vars: {control: "", target: "", length: 10m}
proxies:
  db: {remote: "${var.control}"}
target: ${var.target}
traffic:
  home: {request: GET /, rate: 50/s}
abort_if: [{error_rate: 50%, window: 200ms}]
phases:
  - {name: healthy, for: 300ms}
  - name: outage
    for: ${var.length}
    faults: [{error: 503, optional: true}]
    actions: [{run: touch done, undo: "touch undoing; while test ! -e seen -a -e s.yaml; do sleep 0.05; done"}]
  - name: next
    for: 10m
    faults: [{error: NEXT, optional: true}]
`
	for name, c := range map[string]struct {
		length, next, after, stop string
	}{
		"the phase ends":          {"100ms", "500", "undoing", ""},
		"Ctrl-C in the phase":     {"10m", "500", "done", "signal"},
		"a guard in the phase":    {"10m", "500", "done", "guard"},
		"Ctrl-C during the undo":  {"100ms", "503", "undoing", "signal"},
		"a guard during the undo": {"100ms", "503", "undoing", "guard"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var failing atomic.Bool
			target := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if failing.Load() {
					w.WriteHeader(http.StatusInternalServerError)
				}
			}))
			t.Cleanup(target.Close)
			control := startRemoteProxy(t, target.URL)
			p := prepareRun(t, strings.ReplaceAll(scenario, "NEXT", c.next), "--var", "control="+control, "--var", "target="+target.URL, "--var", "length="+c.length)
			p.start()
			p.await(c.after, func() bool { return p.exists(c.after) })
			if c.stop != "" && p.remoteFaults(control) != 1 {
				t.Fatal("the fault is not in place")
			}
			failing.Store(c.stop == "guard")
			if c.stop == "signal" {
				p.must(p.cmd.Process.Signal(os.Interrupt))
			}
			p.await("the fault to be lifted", func() bool { return p.remoteFaults(control) == 0 })
			if c.stop == "" {
				p.must(p.cmd.Process.Signal(os.Interrupt))
			}
			p.must(os.WriteFile(p.path("seen"), nil, 0o600))
			_ = p.cmd.Wait()
			if p.report().Interrupted == (c.stop == "guard") {
				t.Errorf("report = %+v", p.report())
			}
		})
	}
}

func TestCleanupHasTheSameOrderHoweverTheRunEnds(t *testing.T) {
	// The steps that must come first are the slowest, and one needs the service.
	const scenario = `
services:
  shop:
    command: [sh, -c, "while :; do test -e ping && touch pong; sleep 0.05; done"]
    stop: echo "stop $WORD" >> log
    env: {WORD: "it's\nover"}
    files: {password: hunter2}
phases:
  - {for: 10ms}
  - for: 10m
    actions:
      - {run: "echo ${run.dir} > dir", undo: "cat ${run.dir}/password >> log; echo >> log"}
      - {run: "true", undo: "touch ping; until test -e pong -o ! -e s.yaml; do sleep 0.05; done; echo second >> log; exit 1"}
      - {run: touch done, undo: "sleep 0.3; echo third >> log"}
`
	for _, signal := range []os.Signal{os.Interrupt, os.Kill} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			p := prepareRun(t, scenario)
			p.start()
			p.signalOnce("done", signal)
			p.await("the scratch folder to be removed", func() bool {
				_, err := os.Stat(strings.TrimSpace(p.read("dir")))
				return err != nil
			})
			if got, want := p.read("log"), "third\nsecond\nhunter2\nstop it's\nover\n"; got != want {
				t.Errorf("the steps were %q, want %q", got, want)
			}
			_ = p.cmd.Wait()
		})
	}
}

// fullPipe returns a pipe that takes no more until it is read.
func (p *process) fullPipe() (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	p.must(err)
	p.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	for written := 1; written > 0; {
		p.must(writer.SetWriteDeadline(time.Now().Add(50 * time.Millisecond)))
		written, _ = writer.Write(make([]byte, 1<<20))
	}
	return reader, writer
}

func TestFullPipeHoldsUpNoReportAndNoExit(t *testing.T) {
	for name, c := range map[string]struct {
		length, signalAfter string
		code                int
	}{
		"in a phase":    {"10m", "done", exitInterrupted},
		"after the run": {"700ms", "r.json", exitInconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := prepareRun(t, outageScenario, "-v", "--var", "length="+c.length)
			_, pipe := p.fullPipe()
			p.cmd.Stdout, p.cmd.Stderr = pipe, pipe
			p.start()
			p.signalOnce(c.signalAfter, syscall.SIGTERM)
			_ = p.cmd.Wait()
			if p.cmd.ProcessState.ExitCode() != c.code || len(p.report().Scenarios) != 1 || !p.exists("undone") {
				t.Errorf("%v, report = %+v", p.cmd.ProcessState, p.report())
			}
		})
	}
}

func TestSecondSignalQuitsWithAFullPipe(t *testing.T) {
	t.Parallel()
	p := prepareRun(t, outageScenario, "--var", "undo=echo begun >>undoing; while test -e s.yaml; do sleep 0.1; done")
	_, pipe := p.fullPipe()
	p.cmd.Stdout, p.cmd.Stderr = pipe, pipe
	p.start()
	p.signalOnce("done", syscall.SIGTERM)
	p.await("the undo", func() bool { return p.read("undoing") != "" })
	p.signalOnce("undoing", syscall.SIGTERM)
	_ = p.cmd.Wait()
	if p.cmd.ProcessState.ExitCode() != exitInterrupted {
		t.Error(p.cmd.ProcessState)
	}
	p.await("the undo to be run again", func() bool { return p.read("undoing") == "begun\nbegun\n" })
}

func TestReaderThatPausesHoldsUpNoService(t *testing.T) {
	// The service prints before it listens, so it gets ready only if its output is taken.
	for name, c := range map[string]struct{ print, want string }{
		"all is kept":        {"seq 30000", "shop | 29999\nshop | 30000\n"},
		"too much is stated": {`yes "$(printf %050000d 0)" | head -n 400`, "lines of the services' output are left out here"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario := strings.Replace(outageScenario, `[relay, "${port.shop}", "${proxy.db.url}"]`, c.print+"; exec relay ${port.shop} ${proxy.db.url}", 1)
			p := prepareRun(t, scenario, "-v", "--var", "length=700ms")
			reader, writer := p.fullPipe()
			p.cmd.Stdout = writer
			p.start()
			p.must(writer.Close())
			p.await("the report", func() bool { return p.exists("r.json") })
			output, err := io.ReadAll(reader)
			p.must(err)
			_ = p.cmd.Wait()
			if !strings.Contains(string(output), c.want) || !strings.Contains(string(output), "Wrote r.json") || p.report().Verdict != assert.Pass {
				t.Errorf("%v, %+v; the output ends in:\n%s", p.cmd.ProcessState, p.report(), output[len(output)-500:])
			}
		})
	}
}
