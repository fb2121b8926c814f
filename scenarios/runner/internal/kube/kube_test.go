package kube

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

// The tests against a real API server are in examples/kubernetes.

func TestCurrentContextIsNeverUsed(t *testing.T) {
	for _, c := range []struct {
		cluster   scenarios.Cluster
		inCluster bool
		want      []string
	}{
		{scenarios.Cluster{Namespace: "shop"}, false, nil},
		{scenarios.Cluster{}, true, []string{"--kubeconfig=" + os.DevNull}},
		{scenarios.Cluster{Context: "staging"}, true, []string{"--context=staging"}},
		{scenarios.Cluster{Context: "--all", Namespace: "-A"}, false, []string{"--context=--all", "--namespace=-A"}},
	} {
		got, err := clusterFlags(c.cluster, c.inCluster)
		if !slices.Equal(got, c.want) || (err != nil) != (c.want == nil) {
			t.Errorf("%+v, in cluster %v: got %q, %v; want %q", c.cluster, c.inCluster, got, err, c.want)
		}
	}
}

func TestFindExplainsWhatIsMissing(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for selector, want := range map[string]string{" ": "every pod", "app=shop": `"kubectl": executable file not found`} {
		_, err := Find(t.Context(), scenarios.Cluster{Context: "staging", Selector: selector})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("selector %q: got %v, want %q", selector, err, want)
		}
	}
}

func TestOnlyLivePodsAreListed(t *testing.T) {
	got, err := livePods([]byte(`{"items": [
		{"metadata": {"name": "ready"}, "status": {"phase": "Running", "podIP": "127.0.0.2", "conditions": [{"type": "Ready", "status": "True"}]}},
		{"metadata": {"name": "pending"}, "status": {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "True"}, {"type": "Ready", "status": "False"}]}},
		{"metadata": {"name": "leaving", "deletionTimestamp": "2026-01-01T00:00:00Z"}, "status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}},
		{"metadata": {"name": "evicted"}, "status": {"phase": "Failed"}},
		{"metadata": {"name": "done"}, "status": {"phase": "Succeeded"}}]}`))
	if want := []Pod{{"pending", "", false}, {"ready", "127.0.0.2", true}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

var threeReady = []Pod{{Name: "a", Ready: true}, {Name: "b"}, {Name: "c", Ready: true}, {Name: "d", Ready: true}}

func TestChooseKeepsItsLimits(t *testing.T) {
	for _, c := range []struct {
		count, minReady int
		refusal         string
	}{{3, 0, ""}, {1, 2, ""}, {4, 0, "3 ready of 4"}, {2, 2, "min_ready (2)"}} {
		got, err := choose(threeReady, scenarios.KillPod{Count: c.count, MinReady: c.minReady}, 1)
		if c.refusal == "" && (err != nil || len(got) != c.count) || c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}

func TestSeedChoosesAmongReadyPods(t *testing.T) {
	var chosen []string
	for seed := range int64(30) {
		first, _ := choose(threeReady, scenarios.KillPod{}, seed)
		if again, _ := choose(threeReady, scenarios.KillPod{}, seed); !slices.Equal(first, again) {
			t.Errorf("seed %d chose %v, then %v", seed, first, again)
		}
		chosen = append(chosen, first...)
	}
	slices.Sort(chosen)
	if got := slices.Compact(chosen); !slices.Equal(got, []string{"a", "c", "d"}) {
		t.Errorf("30 seeds chose %v, want each ready pod and no other", got)
	}
}
