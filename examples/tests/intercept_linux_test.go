package tests

import (
	"bufio"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

const intercepted = "testdata/intercepted"

func TestInterceptsEachRuntime(t *testing.T) {
	static := e2e.Build(t, "examples/tests/"+intercepted+"/static")
	t.Parallel()
	for name, command := range map[string]string{
		"Go": static, "Node": "node service.js", "Python and its child": "/usr/bin/python3 service.py", "Java": "java Service.java",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e2e.Require(t, strings.Fields(command)[0], "curl")
			e2e.Run(t, e2e.Case{File: intercepted + "/reach.yaml", Vars: map[string]string{"command": command}})
		})
	}
}

func TestAttemptsToConnectAreJudged(t *testing.T) {
	static := e2e.Build(t, "examples/tests/"+intercepted+"/static")
	t.Parallel()
	for name, test := range map[string]e2e.Case{
		"as is":           {Vars: map[string]string{}},
		"stricter limits": {Vars: map[string]string{"max_attempts": "1", "within": "500ms"}, Want: verdicts{"retries": e2e.Fail, "timeout_fires": e2e.Fail}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test.File, test.Vars["command"] = intercepted+"/attempts.yaml", static
			e2e.Run(t, test)
		})
	}
}

func TestStaleDNS(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "nginx")
	variant(t, "stale-dns", "as is", nil)
	variant(t, "stale-dns", "upstream=http://catalog.test", verdicts{"recovers": e2e.Fail, "responses": e2e.Fail})
}

// runAsOrdinaryUser returns the command that runs a scenario, as nobody if the test runs as root.
func runAsOrdinaryUser(t *testing.T, scenario string) *exec.Cmd {
	t.Helper()
	dir, err := os.MkdirTemp("", "ordinary") // unlike t.TempDir, its parent is open to all
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if output, err := exec.Command("cp", e2e.Build(t, "cmd/chaos"), dir).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	if err := os.WriteFile(filepath.Join(dir, "scenario.yaml"), []byte(scenario), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(filepath.Join(dir, "chaos"), "run", "-v", "scenario.yaml")
	cmd.Dir, cmd.Env = dir, []string{"PATH=/usr/bin:/bin"}
	if os.Geteuid() == 0 {
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

// fetching is a scenario whose service runs a script, and is ready once that has succeeded.
func fetching(script, proxies string) string {
	return fmt.Sprintf(`
services:
  app:
    command: %q
    intercept: true
    ready: {command: test -e done}
proxies: {%s}
traffic: {idle: {command: "true"}}
phases: [{for: 300ms, expect: [{command: {run: "true"}}]}]
`, script+" && touch done && exec sleep 600", proxies)
}

func TestInterceptionNeedsNoRoot(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "curl")
	beside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "untouched") }))
	defer beside.Close()
	output, _ := runAsOrdinaryUser(t, fetching("curl -sS https://api.pay.test "+beside.URL,
		`pay: {instead_of: "https://api.pay.test", stub: {body: "paid\n"}}`)).CombinedOutput()
	for _, want := range []string{"app | paid", "app | untouched", "app also connected to " + strings.Replace(beside.URL, "http://127.0.0.1", "localhost", 1)} {
		if !strings.Contains(string(output), want) {
			t.Errorf("want %q in:\n%s", want, output)
		}
	}
}

func TestPinnedCertificatePassesAsRawTCP(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "curl")
	real := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "the real one") }))
	defer real.Close()
	pin := sha256.Sum256(real.Certificate().RawSubjectPublicKeyInfo)
	fetch := fmt.Sprintf("until curl -sk --pinnedpubkey sha256//%s %s; do sleep 0.1; done", base64.StdEncoding.EncodeToString(pin[:]), real.URL)
	output, _ := runAsOrdinaryUser(t, fetching(fetch, fmt.Sprintf("api: {upstream: %q}", real.URL))).CombinedOutput()
	for _, want := range []string{"app | the real one", "pass as raw TCP"} {
		if !strings.Contains(string(output), want) {
			t.Errorf("want %q in:\n%s", want, output)
		}
	}
}

// The service leaves its process group and drops the variable by which it would be found, so it outlives chaos.
func TestNoCallHangsOnceChaosIsKilled(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "curl", "setsid", "mkfifo")
	const survivor = `echo waiting; read go <go; curl -s http://127.0.0.1:$PORT; echo "ended with $?" >result`
	script := fmt.Sprintf(`mkfifo go result && (PORT=${proxy.api.port} setsid env -u CHAOS_PROCESS sh -c '%s' &) && sleep 600`, survivor)
	cmd := runAsOrdinaryUser(t, fetching(script, `api: {stub: {body: ok}}`))
	output, err := cmd.StderrPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout = cmd.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	var printed string
	for lines := bufio.NewScanner(output); !strings.Contains(printed, "app | waiting"); printed += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("the service never started:\n%s", printed)
		}
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if err := os.WriteFile(filepath.Join(cmd.Dir, "go"), []byte("\n"), 0); err != nil {
		t.Fatal(err)
	}
	const couldNotConnect = "ended with 7\n"
	if result, err := os.ReadFile(filepath.Join(cmd.Dir, "result")); string(result) != couldNotConnect {
		t.Errorf("got %q and %v, want %q", result, err, couldNotConnect)
	}
}
