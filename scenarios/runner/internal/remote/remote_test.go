package remote

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/redact"
)

var unavailable = faultproxy.Fault{ID: "down", Error: &faultproxy.Reply{Status: http.StatusServiceUnavailable}}

type sidecar struct {
	*control.Server
	spec control.Spec
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startSidecar(t *testing.T, addr string) sidecar {
	var registry control.Registry
	t.Cleanup(registry.Close)
	spec, err := registry.Add(control.Spec{Name: "pay", Config: faultproxy.Config{Stub: []faultproxy.Stub{{Status: http.StatusOK}}}})
	must(t, err)
	server, err := control.Serve(&registry, control.Options{Addr: addr})
	must(t, err)
	t.Cleanup(func() { server.Close() })
	return sidecar{server, spec}
}

func (s sidecar) call(t *testing.T) int {
	response, err := http.Get("http://" + s.spec.Config.Listen)
	must(t, err)
	response.Body.Close()
	return response.StatusCode
}

type run struct {
	*Group
	lost chan error
}

func connect(t *testing.T, remote scenarios.Remote, seed uint64) run {
	recorder, lost := record.New(redact.New(), nil), make(chan error, 8)
	t.Cleanup(func() { recorder.Stop() })
	group, err := Connect(t.Context(), scenarios.Proxy{Name: "pay", Remote: &remote},
		Options{Seed: seed, Recorder: recorder, Lost: func(err error) { lost <- err }})
	must(t, err)
	t.Cleanup(func() { group.Close() })
	return run{group, lost}
}

func TestProxiesScanForTheRunnersMarker(t *testing.T) {
	if got := startSidecar(t, "127.0.0.1:0").spec.Config.Marker; got != record.Marker {
		t.Errorf("a long-running proxy looks for %q, and the runner sends %q", got, record.Marker)
	}
}

func TestASeedRepeatsOnEachReplica(t *testing.T) {
	sidecars := []sidecar{startSidecar(t, "127.0.0.1:0"), startSidecar(t, "127.0.0.1:0")}
	patterns := func(seed uint64) (statuses [2][40]int) {
		r := connect(t, scenarios.Remote{URLs: []string{sidecars[0].URL(), sidecars[1].URL()}}, seed)
		flaky := unavailable
		flaky.Probability = new(faultproxy.Probability(0.5))
		must(t, r.SetFaults(t.Context(), flaky))
		for i, s := range sidecars {
			for call := range statuses[i] {
				statuses[i][call] = s.call(t)
			}
		}
		must(t, r.Close())
		return statuses
	}
	if first := patterns(7); first != patterns(7) || first == patterns(8) || first[0] == first[1] {
		t.Errorf("with seed 7: %v", first)
	}
}

// cluster has pods a, b and c on loopback addresses of their own. Its kubectl lists those that list was last given.
func cluster(t *testing.T) (pods map[string]sidecar, remote scenarios.Remote, list func(names ...string)) {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: needs several loopback addresses")
	}
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "kubectl"), []byte("#!/bin/sh\ncat \"$(dirname \"$0\")/pods\"\n"), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	_, port := porttest.Reserve(t)
	pods, ips := map[string]sidecar{}, map[string]string{"a": "127.0.0.21", "b": "127.0.0.22", "c": "127.0.0.23"}
	for name, ip := range ips {
		pods[name] = startSidecar(t, net.JoinHostPort(ip, port))
	}
	number, err := strconv.Atoi(port)
	must(t, err)
	remote.Pods = &scenarios.Pods{Cluster: scenarios.Cluster{Context: "test", Selector: "app=shop"}, Port: number}
	return pods, remote, func(names ...string) {
		var items []string
		for _, name := range names {
			items = append(items, fmt.Sprintf(
				`{"metadata": {"name": %q}, "status": {"podIP": %q, "conditions": [{"type": "Ready", "status": "True"}]}}`, name, ips[name]))
		}
		must(t, os.WriteFile(filepath.Join(dir, "pods"), []byte(`{"items": [`+strings.Join(items, ",")+`]}`), 0o600))
	}
}

func TestAKilledPodIsExcusedAndItsReplacementIsFaulted(t *testing.T) {
	pods, remote, list := cluster(t)
	list("a", "b")
	r := connect(t, remote, 1)
	r.ExpectLoss("b")
	must(t, pods["b"].Close())
	must(t, r.SetFaults(t.Context(), unavailable))

	list("a", "c")
	for deadline := time.Now().Add(time.Minute); pods["c"].call(t) != http.StatusServiceUnavailable; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the new pod never got the fault")
		}
	}
	r.Flush(t.Context())
	r.options.Recorder.Inspect(func(h *history.History) {
		if len(h.Gaps) != 2 || !h.Gaps[0].Expected || !h.Gaps[1].Expected || len(r.lost) > 0 {
			t.Errorf("gaps %+v; %d losses", h.Gaps, len(r.lost))
		}
		if !slices.ContainsFunc(h.Calls, func(c history.Call) bool { return c.Replica == "c" && c.Status == http.StatusServiceUnavailable }) {
			t.Error("the new pod's call is not recorded")
		}
	})

	must(t, pods["a"].Close())
	r.awaitLoss(t, "replica a")
	if err := r.Close(); err == nil || !strings.Contains(err.Error(), "replica a") || strings.Contains(err.Error(), "replica b") {
		t.Errorf("what may be left: %v", err)
	}
}

func TestAPodThatJoinsUnaskedEndsTheRun(t *testing.T) {
	_, remote, list := cluster(t)
	list("a", "b")
	r := connect(t, remote, 1)
	list("a", "b", "c")
	r.awaitLoss(t, "replica c: it started during the run")
}

func (r run) awaitLoss(t *testing.T, text string) {
	select {
	case err := <-r.lost:
		if !strings.Contains(err.Error(), text) {
			t.Errorf("lost with %v, want %q", err, text)
		}
	case <-time.After(time.Minute):
		t.Fatal("no loss was reported")
	}
	r.options.Recorder.Inspect(func(h *history.History) {
		if h.Gaps[len(h.Gaps)-1].Expected {
			t.Errorf("the gaps are %+v", h.Gaps)
		}
	})
}
