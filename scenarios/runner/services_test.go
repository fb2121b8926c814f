//go:build linux

package runner_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner"
)

// family starts a child, and a grandchild that leaves the process group and ignores SIGTERM.
const family = `
services:
  family:
    command: |
      sleep 600 & echo $! > child
      setsid sh -c 'trap "" TERM; echo $$ > escapee; exec sleep 600' >/dev/null 2>&1 &
      echo $$ > parent; wait
    ready: {command: test -s escapee -a -s parent}
`

const quietTraffic = `
target: TARGET
traffic: {home: {request: GET /, rate: 50/s}}
`

func read(dir, name string) string {
	text, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.TrimSpace(string(text))
}

// state is the letter that ps shows for the process whose id is in the file; "" once it is gone.
func state(t *testing.T, dir, name string) string {
	t.Helper()
	pid := read(dir, name)
	if pid == "" {
		t.Fatalf("%s never started", name)
	}
	_, rest, _ := strings.Cut(read("/proc/"+pid, "stat"), ") ")
	return strings.Trim(rest[:min(1, len(rest))], "ZX")
}

func awaitFamily(t *testing.T, dir, want string) {
	t.Helper()
	for _, name := range []string{"parent", "child", "escapee"} {
		eventually(t, name+" is in state "+want, func() bool { return state(t, dir, name) == want })
	}
}

func TestCloseStopsAllDescendants(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, family, ""))
	awaitFamily(t, session.Scenario().Dir, "S")
	wantEnding(t, session.Close(), history.Completed)
	awaitFamily(t, session.Scenario().Dir, "")
}

func TestKilledRunnerLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	path := write(t, family+"    stop: echo yes > stopped\n"+quietTraffic+`
phases:
  - {for: 500ms}
  - for: 10m
    actions: [{pause: family}, {run: echo yes > done, undo: echo yes > undone}]
`, serve(t, healthy))
	dir := filepath.Dir(path)
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env = append(os.Environ(), runVariable+"="+path, "TMPDIR="+t.TempDir())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the action has run", func() bool { return read(dir, "done") != "" })
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	awaitFamily(t, dir, "")
	eventually(t, "undo and stop have run", func() bool { return read(dir, "undone") != "" && read(dir, "stopped") != "" })
}

func TestServiceThatDoesNotComeUp(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		service string
		ending  history.Ending
		reason  []string
	}{
		"exits":       {`{command: "echo no config; exit 4", ready: "tcp://127.0.0.1:${port.a}"}`, history.ServiceDied, []string{"exit status 4", "no config"}},
		"never ready": {`{command: "echo warming; sleep 600", ready: "http://127.0.0.1:${port.a}/", ready_timeout: 2s}`, history.SetupFailed, []string{"not ready within 2s", "refused", "warming"}},
		"missing":     {`{command: [./no-such-program]}`, history.SetupFailed, []string{"service a", "no-such-program"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := runner.Run(t.Context(), load(t, "services: {a: "+c.service+"}", ""), runner.Options{})
			wantEnding(t, h, c.ending, c.reason...)
		})
	}
}

func TestLauncherWithStopCommandMayExit(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, `
services:
  stack: {command: echo $$ > launcher, stop: echo yes > stopped, ready: {command: test -s launcher}}
`, ""))
	dir := session.Scenario().Dir
	eventually(t, "the launcher has exited", func() bool { return state(t, dir, "launcher") == "" })
	wantEnding(t, session.Close(), history.Completed)
	if read(dir, "stopped") == "" {
		t.Error("the stop command did not run")
	}
}

func TestActionsOnAService(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, family+quietTraffic+`
phases:
  - {name: pause, for: 1s, actions: [{pause: family}]}
  - {name: rest, for: 1s}
  - {name: kill, for: 1s, actions: [{kill: family}, {run: rm parent escapee}]}
  - {name: start, for: 1s, actions: [{start: family}]}
  - {name: stop, for: 1s, actions: [{stop: family}]}
`, serve(t, healthy)))
	dir := session.Scenario().Dir
	begin(t, session, "pause")
	awaitFamily(t, dir, "T")
	begin(t, session, "rest")
	awaitFamily(t, dir, "S")
	begin(t, session, "kill")
	eventually(t, "the child is gone", func() bool { return state(t, dir, "child") == "" })
	begin(t, session, "start")
	awaitFamily(t, dir, "S")
	begin(t, session, "stop")
	awaitFamily(t, dir, "")

	h := session.Close()
	wantEnding(t, h, history.Completed)
	var kinds []string
	for _, action := range h.Actions {
		kinds = append(kinds, action.Kind)
	}
	if got, want := strings.Join(kinds, " "), "pause resume kill run start stop"; got != want || len(h.Deaths) > 0 {
		t.Errorf("actions %q and deaths %v, want %q and none", got, h.Deaths, want)
	}
}

func TestUndoRunsHoweverThePhaseEnds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		run    string
		ending history.Ending
	}{
		"interrupted": {"echo yes > begun; sleep 600", history.Interrupted},
		"failed":      {"exit 1", history.SetupFailed},
		"completed":   {"true", history.Completed},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := load(t, quietTraffic+`phases: [{for: 500ms}, {for: 100ms, actions: [{run: "`+c.run+`", undo: echo once >> undone}]}]`, serve(t, healthy))
			dir := filepath.Dir(file.Path())
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			h := runner.Run(ctx, file, runner.Options{Progress: func(*history.History) {
				if read(dir, "begun") != "" {
					interrupt()
				}
			}})
			wantEnding(t, h, c.ending)
			if got := read(dir, "undone"); got != "once" {
				t.Errorf("undo wrote %q", got)
			}
		})
	}
}

func TestFailedUndoIsALeftover(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, quietTraffic+`phases: [{name: a, for: 1s, actions: [{run: "true", undo: "echo locked; exit 1"}]}]`, serve(t, healthy)))
	begin(t, session, "a")
	if h := session.Close(); len(h.Leftovers) != 1 || !strings.Contains(h.Leftovers[0], "locked") {
		t.Errorf("leftovers: %q", h.Leftovers)
	}
}

func TestLogAndCommandChecksAreRecorded(t *testing.T) {
	t.Parallel()
	h := runner.Run(t.Context(), load(t, `
services: {chatty: {command: "while :; do echo breaker open; echo other; sleep 0.05; done", ready: {command: "true"}}}
`+quietTraffic+`
phases:
  - for: 5m
    until: pass
    expect: [{log: {service: chatty, contains: breaker}}, {command: "test -f scenario.yaml && echo here; exit 7"}]
`, serve(t, healthy)), runner.Options{})
	wantEnding(t, h, history.Completed)
	if len(h.Logs) != 1 || len(h.Logs[0].Lines) == 0 || h.Logs[0].Lines[0].Text != "breaker open" {
		t.Errorf("logs: %+v", h.Logs)
	}
	if len(h.Commands) != 1 || h.Commands[0].ExitCode != 7 || h.Commands[0].Output != "here" {
		t.Errorf("commands: %+v", h.Commands)
	}
}

func TestCommandTraffic(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, `
target: http://127.0.0.1:${port.app}
traffic:
  good: {command: 'test "$CHAOS_REQUEST_ID" = ${request.id} && echo "order $CHAOS_REQUEST_ID"'}
  bad: {command: exit 3}
  slow: {command: sleep 600, timeout: 50ms}
`, ""))
	if r := session.Send(t.Context(), "good").Response; r.Status != 200 || r.Body != "order ${request.id}\n" {
		t.Errorf("good: %+v", r)
	}
	if r := session.Send(t.Context(), "bad").Response; r.Status != 500 || r.Header.Get("Exit-Code") != "3" {
		t.Errorf("bad: %+v", r)
	}
	if r := session.Send(t.Context(), "slow"); r.Outcome != history.TimedOut {
		t.Errorf("slow: %+v", r)
	}
}
