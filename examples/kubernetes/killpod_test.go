package kubernetes

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

const killScenario = `
target: %s
traffic: {home: {request: GET /, rate: 40/s}}
phases:
  - {name: before, for: 1s}
  - name: kill
    for: 1s
    actions: [{kill_pod: {%s}}]
    expect: [{responses: {status: 200}}]
`

// killCommand runs a scenario whose one action is kill_pod with these settings.
func killCommand(t *testing.T, c *cluster, settings string) *exec.Cmd {
	target := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(target.Close)
	cmd := exec.CommandContext(t.Context(), e2e.Build(t, "cmd/chaos"), "run", write(t, t.TempDir(), "kill.yaml", fmt.Sprintf(killScenario, target.URL, settings)))
	cmd.Env = append(c.env(), "PATH="+os.Getenv("PATH"))
	return cmd
}

// expect runs cmd, and compares the app's terminating pods with the right ones. A refusal must give its reason.
func (c *cluster) expect(t *testing.T, cmd *exec.Cmd, refusal, app string, terminating ...string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if refusal != "" && (err == nil || !strings.Contains(strings.Join(strings.Fields(string(output)), " "), refusal)) {
		t.Errorf("got %v, want a refusal with %q:\n%s", err, refusal, output)
	}
	if got := c.terminating(t, app); !slices.Equal(got, terminating) {
		t.Errorf("terminating pods are %q, want %q:\n%s", got, terminating, output)
	}
}

func testKillPod(t *testing.T, c *cluster) {
	spec := c.podSpec(t, "deployment/payments")
	for name, ready := range map[string]bool{"worker-a": true, "worker-b": false, "worker-c": true} {
		c.addPod(t, spec, "worker", name, "127.0.0.1", ready)
	}
	const workers = "context: runner, namespace: chaos-example, selector: app=worker"
	for settings, refusal := range map[string]string{
		"namespace: chaos-example, selector: app=worker":            "the current context is never assumed",
		"context: staging, selector: app=worker":                    "staging",
		"context: runner, namespace: default, selector: app=worker": "forbidden",
		workers + "s":              "no live pod matches app=workers",
		workers + ", count: 3":     "2 ready of 3",
		workers + ", min_ready: 2": "fewer than min_ready (2)",
	} {
		c.expect(t, killCommand(t, c, settings), refusal, "worker")
	}
	c.expect(t, killCommand(t, c, workers+", count: 2"), "", "worker", "worker-a", "worker-c")
	// Those two still call themselves ready.
	c.expect(t, killCommand(t, c, workers), "0 ready of 1", "worker", "worker-a", "worker-c")
}

// asPod gives a command the files that a pod has, in a mount namespace of its own.
const asPod = `mount -t tmpfs tmpfs /var/run && mkdir -p /var/run/secrets/kubernetes.io &&
	cp -r "$0" /var/run/secrets/kubernetes.io/serviceaccount && exec "$@"`

func testInCluster(t *testing.T, c *cluster) {
	e2e.Require(t, "unshare")
	account := t.TempDir()
	certificate, err := os.ReadFile(filepath.Join(c.dir, "apiserver.crt"))
	must(t, err)
	write(t, account, "ca.crt", string(certificate))
	write(t, account, "token", c.runnerToken)
	write(t, account, "namespace", namespace)
	enter := []string{"--map-root-user", "--mount", "sh", "-c", asPod, account}
	if output, err := exec.Command("unshare", append(enter, "true")...).CombinedOutput(); err != nil {
		t.Skipf("skipped: this machine allows no private mounts: %s", output)
	}
	inPod := func(settings string) *exec.Cmd {
		chaos := killCommand(t, c, settings)
		cmd := exec.CommandContext(t.Context(), "unshare", append(enter, chaos.Args...)...)
		cmd.Env = append(chaos.Env, "KUBERNETES_SERVICE_HOST=127.0.0.1", "KUBERNETES_SERVICE_PORT="+c.port)
		return cmd
	}

	c.addPod(t, c.podSpec(t, "deployment/payments"), "neighbour", "neighbour", "127.0.0.1", true)
	// The kubeconfig's current context is an administrator's, and must be passed over.
	c.expect(t, inPod("namespace: default, selector: app=neighbour"), "chaos-runner", "neighbour")
	c.expect(t, inPod("selector: app=neighbour"), "", "neighbour", "neighbour")
}
