//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

const outageScenario = `
vars: {length: 10m, undo: touch undone}
services:
  shop:
    command: [relay, "${port.shop}", "${proxy.db.url}"]
    ready: tcp://127.0.0.1:${port.shop}
    ready_timeout: 2m
proxies:
  db: {stub: {status: 200}}
target: http://127.0.0.1:${port.shop}
traffic:
  home: {request: GET /, rate: 50/s}
phases:
  - {name: healthy, for: 500ms}
  - name: outage
    for: ${var.length}
    faults: [error: 503]
    actions:
      - run: echo ${proxy.db.addr} > addr; touch done
        undo: [sh, -c, "${var.undo}"]
    expect: [responses: {status: 503, after: 100ms}]
`

// process is a `chaos run`.
type process struct {
	*testing.T
	cmd    *exec.Cmd
	stdout io.ReadCloser
	stderr strings.Builder
}

func prepareRun(t *testing.T, scenario string, args ...string) *process {
	p := &process{T: t, cmd: exec.Command("chaos", append([]string{"run", "s.yaml", "--json", "r.json"}, args...)...)}
	p.cmd.Dir, p.cmd.Stderr = t.TempDir(), &p.stderr
	p.cmd.Env = append(os.Environ(), "GITHUB_ACTIONS=", "GITHUB_STEP_SUMMARY=")
	p.must(os.WriteFile(p.path("s.yaml"), []byte(scenario), 0o600))
	return p
}

func (p *process) start() {
	p.must(p.cmd.Start())
	p.Cleanup(func() { _ = p.cmd.Process.Kill() })
}

// startRun runs outageScenario.
func startRun(t *testing.T, args ...string) *process {
	t.Parallel()
	p := prepareRun(t, outageScenario, args...)
	var err error
	p.stdout, err = p.cmd.StdoutPipe()
	p.must(err)
	p.start()
	return p
}

func (p *process) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *process) path(name string) string { return filepath.Join(p.cmd.Dir, name) }

func (p *process) exists(name string) bool {
	_, err := os.Stat(p.path(name))
	return err == nil
}

func (p *process) await(what string, done func() bool) {
	p.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("waited in vain for %s", what)
		}
	}
}

func (p *process) signalOnce(file string, signal os.Signal) {
	p.Helper()
	p.await(file, func() bool { return p.exists(file) })
	p.must(p.cmd.Process.Signal(signal))
}

// expectEnd requires an exit code and a message, and that the service is gone.
func (p *process) expectEnd(code int, message string) {
	p.Helper()
	output, _ := io.ReadAll(p.stdout)
	_ = p.cmd.Wait()
	if all := string(output) + p.stderr.String(); p.cmd.ProcessState.ExitCode() != code || !strings.Contains(all, message) {
		p.Fatalf("%v, want exit code %d and %q:\n%s", p.cmd.ProcessState, code, message, all)
	}
	text, err := os.ReadFile(p.path("relay.pid"))
	p.must(err)
	pid, err := strconv.Atoi(string(text))
	p.must(err)
	p.await("the service to end", func() bool {
		// An orphan that was killed stays a zombie where nothing reaps it, as in many containers.
		stat, _ := os.ReadFile("/proc/" + string(text) + "/stat")
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func (p *process) report() report.Report {
	p.Helper()
	data, err := os.ReadFile(p.path("r.json"))
	p.must(err)
	r, err := report.ParseJSON("r.json", data)
	p.must(err)
	return r
}

func TestFirstSignalCleansUpAndWritesReports(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			p := startRun(t, "--repeat", "2", "--history", "h.jsonl", "--html", "r.html")
			p.signalOnce("done", signal)
			p.expectEnd(exitInterrupted, "Interrupted")
			r := p.report()
			if !r.Interrupted || r.Tally() != (report.Tally{Inconclusive: 2}) || r.Scenarios[0].Checks[0].Verdict != assert.Inconclusive {
				t.Errorf("report = %+v", r)
			}
			if !p.exists("undone") || !p.exists("r.html") {
				t.Error("the action was not undone, or a report is missing")
			}
			check := exec.Command("chaos", "check", p.path("h.jsonl"))
			check.Env = p.cmd.Env
			if output, _ := check.CombinedOutput(); check.ProcessState.ExitCode() != exitInconclusive {
				t.Errorf("chaos check: %v\n%s", check.ProcessState, output)
			}
		})
	}
}

func TestKilledRunLeavesItsHistory(t *testing.T) {
	p := startRun(t, "--history", "h.jsonl")
	p.await("the phase to be saved", func() bool {
		saved, _ := os.ReadFile(p.path("h.jsonl"))
		return strings.Contains(string(saved), `"/actions/0`)
	})
	p.must(p.cmd.Process.Kill())
	_ = p.cmd.Wait()
	check := exec.Command("chaos", "check", p.path("h.jsonl"))
	check.Env = p.cmd.Env
	output, _ := check.CombinedOutput()
	if check.ProcessState.ExitCode() != exitInconclusive || !strings.Contains(string(output), "history stops early") {
		t.Errorf("chaos check: %v\n%s", check.ProcessState, output)
	}
}

func TestSecondSignalQuitsAtOnce(t *testing.T) {
	p := startRun(t, "--var", "undo=echo >> starts; test -e undoing || touch undoing; while test -e s.yaml; do sleep 0.1; done")
	p.signalOnce("done", os.Interrupt)
	p.signalOnce("undoing", os.Interrupt)
	p.expectEnd(exitInterrupted, "interrupted again")
	p.await("the undo to be started again", func() bool {
		starts, _ := os.ReadFile(p.path("starts"))
		return string(starts) == "\n\n"
	})
}

func TestClosedStdout(t *testing.T) {
	p := startRun(t, "--var", "length=700ms")
	_, err := bufio.NewReader(p.stdout).ReadString('\n')
	p.must(err)
	p.must(p.stdout.Close())
	p.expectEnd(exitInconclusive, "output was lost: write /dev/stdout: broken pipe")
	if p.report().Verdict != assert.Pass || !p.exists("undone") {
		t.Errorf("the run did not go on to its end: %+v", p.report())
	}
}

func TestFullDisk(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip("skipped: no /dev/full")
	}
	p := startRun(t, "--var", "length=700ms", "--history", "/dev/full")
	p.expectEnd(exitInconclusive, "cannot write /dev/full: no space left on device")
	if p.report().Verdict != assert.Pass {
		t.Errorf("the other report suffered: %+v", p.report())
	}
}
