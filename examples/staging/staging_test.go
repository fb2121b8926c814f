//go:build unix

// Package staging runs the example against replicas that each have a `chaos proxy` process of their own.
package staging

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/examples/internal/e2e"
)

func (w *world) history(path string) *history.History {
	h, err := e2e.ReadHistory(path)
	w.must(err)
	return h
}

func TestThreeReplicasPassAndSpareTheBystander(t *testing.T) {
	w := newWorld(t)
	stop := w.bystander()
	report := e2e.Run(t, e2e.Case{File: "scenario.yaml", Vars: w.vars(), Env: environment})
	stop()
	w.must(w.haveFaults(0, w.replicas[:]...))

	h := w.history(report.History)
	held := map[string]int{}
	for _, call := range h.Calls {
		if len(call.Requests) != 1 {
			t.Fatalf("a call is tied to the requests %v; its head is %+v", call.Requests, call.Head)
		}
		if call.Trouble != nil && len(call.Trouble.Holds) > 0 {
			held[call.Replica]++
		}
	}
	if len(held) != 3 || len(h.Calls) != len(h.Requests) || len(h.Gaps) > 0 {
		t.Errorf("%d requests made %d calls, held on %v, with gaps %v", len(h.Requests), len(h.Calls), held, h.Gaps)
	}
}

func TestOneBadReplicaFailsTheRunAndLeaksNoSecret(t *testing.T) {
	w := newWorld(t)
	w.replicas[1].patient.Store(true)
	files := []string{w.file("junit.xml"), w.file("report.html"), w.file("report.md")}
	report := e2e.Run(t, e2e.Case{
		File: "scenario.yaml", Vars: w.vars(), Env: environment,
		Args: []string{"--verbose", "--junit", files[0], "--html", files[1], "--markdown", files[2]},
		Want: map[string]e2e.Verdict{"timeout_fires": e2e.Fail, "fallback_renders": e2e.Any},
	})
	files = append(files, report.History, filepath.Join(filepath.Dir(report.History), "report.json"))
	texts := map[string]string{"the output": report.Output, "a proxy's output": w.replicas[0].process.Output()}
	for _, file := range files {
		data, err := os.ReadFile(file)
		w.must(err)
		texts[file] = string(data)
	}
	for name, text := range texts {
		for _, secret := range []string{token, password, session, serviceKey} {
			if strings.Contains(text, secret) {
				t.Errorf("%s holds %s", name, secret)
			}
		}
	}
	if saved := texts[report.History]; !strings.Contains(saved, "api_key=") || !strings.Contains(saved, "Bearer ") {
		t.Error("the history lacks the places where secrets would be, so their absence proves nothing")
	}
}

// SIGKILL closes the runner's connections. SIGSTOP leaves them open, as a laptop that is shut does.
func TestFaultsLiftWhenTheRunnerVanishes(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			cmd, run := w.midOutage()
			if answer := w.order("checkout"); !strings.Contains(answer, "queued") {
				t.Fatalf("under the fault: %s", answer)
			}
			w.must(cmd.Process.Signal(signal))
			vanished := time.Now()
			w.replicas[0].process.Await(func() error { return w.haveFaults(0, w.replicas[:]...) })
			took := time.Since(vanished)
			t.Logf("the faults were gone after %v", took)
			if answer := w.order("checkout"); took > 15*time.Second || !strings.Contains(answer, "paid") {
				t.Errorf("after %v: %s", took, answer)
			}
			if signal == syscall.SIGSTOP {
				w.must(cmd.Process.Signal(syscall.SIGCONT))
				run.Wait()
				w.wantExit(cmd, run.Output(), 3, "replica 127.0.0.1")
			}
		})
	}
}

func TestALostProxyNeverPasses(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			saved, lost := w.file("history"), w.replicas[2]
			cmd, run := w.midOutage("--history", saved)
			w.must(lost.cmd.Process.Signal(signal))
			run.Wait()
			_ = lost.cmd.Process.Signal(syscall.SIGCONT) // the others have ended

			name := strings.TrimPrefix(lost.client.URL(), "http://")
			w.wantExit(cmd, run.Output(), 3, "replica "+name)
			w.must(w.haveFaults(0, w.replicas[:2]...))
			if h := w.history(saved); len(h.Gaps) != 1 || h.Gaps[0].Replica != name || h.Gaps[0].Expected {
				t.Errorf("the gaps are %+v", h.Gaps)
			}
			if signal == syscall.SIGSTOP {
				w.wantExit(cmd, run.Output(), 3, "could not be lifted")
			}
		})
	}
}

func TestASecondRunIsRefusedUntilTheFirstIsEnded(t *testing.T) {
	w := newWorld(t)
	first, run := w.midOutage()
	w.finish(w.run(outage), 3, "is leased to run")
	w.must(w.haveFaults(1, w.replicas[:]...))

	control := w.replicas[0].client.URL()
	w.finish(w.command("fault", "list", "--control", control), 0, "with the lease")
	w.finish(w.command("fault", "add", "--error", "500", "--control", control), 3, "is leased to run")
	w.finish(w.command("fault", "clear", "--force", "--control", control), 0, "cleared from payments")
	run.Wait()
	w.wantExit(first, run.Output(), 3, "ended by hand")
	w.must(w.haveFaults(0, w.replicas[:]...))
}

func TestARunTakesEveryReplicaOrNone(t *testing.T) {
	w := newWorld(t)
	wrong := w.run(outage)
	wrong.Env = append(wrong.Env, "CHAOS_TOKEN=another-token")
	w.finish(wrong, 3, "token is missing or wrong")

	w.replicas[2].process.Stop()
	w.finish(w.run(outage), 3, "no answer from the control API")
	w.must(w.haveFaults(0, w.replicas[:2]...))
}

func TestAGuardLiftsTheFaultsAndUndoRuns(t *testing.T) {
	w := newWorld(t)
	cmd, undone := w.run("testdata/undo.yaml"), w.file("undone")
	cmd.Env = append(cmd.Env, "UNDONE="+undone)
	output, _ := cmd.CombinedOutput()
	w.wantExit(cmd, string(output), 1, "abort_if")
	w.wantExit(cmd, string(output), 1, "undo echo stuck; exit 9")
	w.must(w.haveFaults(0, w.replicas[:]...))
	_, err := os.Stat(undone)
	w.must(err)
}

func TestADryRunTouchesNothing(t *testing.T) {
	w := &world{T: t}
	watcher := httptest.NewUnstartedServer(nil)
	watcher.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("a dry run made a connection") }
	watcher.Start()
	defer watcher.Close()
	args := []string{"run", "scenario.yaml", "--dry-run"}
	for _, name := range []string{"shop", "first", "second", "third"} {
		args = append(args, "--var", name+"="+watcher.URL+"/"+name)
	}
	cmd := w.command(args...)
	output, _ := cmd.CombinedOutput()
	for _, text := range []string{"hang", watcher.URL + "/third"} {
		w.wantExit(cmd, string(output), 0, text)
	}
	if strings.Contains(string(output), password) {
		t.Errorf("the plan holds the password:\n%s", output)
	}
}
