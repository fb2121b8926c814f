package kubernetes

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/examples/internal/containers"
	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestOnAKubelet(t *testing.T) {
	containers.Sandbox(t, func(t *testing.T) {
		containers.BuildImages(t)
		c := startNode(t)
		if t.Run("the manual's commands pass, and one pod is replaced", func(t *testing.T) { testManual(t, c) }) {
			t.Run("a shop with too long a timeout fails the Job once", func(t *testing.T) { testFailingJob(t, c) })
		}
	})
}

// startNode starts a cluster of one node, with Services and DNS.
func startNode(t *testing.T) *cluster {
	e2e.Require(t, "containerd", "ctr", "kubelet", "kube-controller-manager", "kube-scheduler", "kube-proxy", "coredns", "nft", "openssl")
	c := startAPIServer(t, containers.NodeAddress, "--kubelet-preferred-address-types=InternalIP")
	start := func(program string, args ...string) *daemon.Process {
		cmd := exec.Command(program, args...)
		cmd.Env = append(os.Environ(), c.env()...)
		return daemon.Start(t, cmd)
	}
	start("containerd", "--config=testdata/node/containerd.toml").Await(func() error { return exec.Command("ctr", "version").Run() })
	for _, image := range []string{"localhost/shell", "docker.io/library/chaos", "docker.io/nginxinc/nginx-unprivileged:1.28-alpine"} {
		containers.Run(t, "bash", "-o", "pipefail", "-c", `podman save "$0" | ctr --namespace=k8s.io images import -`, image)
	}

	config := "--kubeconfig=" + filepath.Join(c.dir, "kubeconfig")
	start("kube-controller-manager", config, "--leader-elect=false", "--secure-port=0", "--flex-volume-plugin-dir=/run/plugins",
		"--root-ca-file="+filepath.Join(c.dir, "apiserver.crt"))
	start("kube-scheduler", config, "--leader-elect=false", "--secure-port=0")
	kubelet := start("kubelet", config, "--config=testdata/node/kubelet.yml", "--node-ip="+containers.NodeAddress, "--volume-plugin-dir=/run/plugins")
	kubelet.Await(func() error {
		_, err := c.try("", "wait", "--for=condition=Ready", "node/node", "--timeout=5s")
		return err
	})
	// The size of the connection table is the whole machine's, so it is left as it is.
	start("kube-proxy", config, "--proxy-mode=nftables", "--conntrack-max-per-core=0", "--oom-score-adj=0")
	start("coredns", "-conf=testdata/node/Corefile").AwaitPort(containers.NodeAddress + ":53")
	return c
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(cd examples/kubernetes\n.*?)```")

func testManual(t *testing.T, c *cluster) {
	manual, err := os.ReadFile(filepath.Join(e2e.Root(), "docs", "kubernetes.md"))
	must(t, err)
	commands := shellBlock.FindSubmatch(manual)
	if commands == nil {
		t.Fatal("the manual has no commands that run the example")
	}
	cmd := exec.Command("bash", "-e", "-c", string(commands[1]))
	cmd.Dir, cmd.Env = e2e.Root(), append(os.Environ(), c.env()...)
	output, err := cmd.CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Fatalf("%v\n%s", err, c.kubectl(t, "", "get", "pods,events"))
	}
	if got := c.awaitJob(t); got != "Complete" {
		t.Fatalf("the Job is %s", got)
	}
	c.kubectl(t, "", "rollout", "status", "deployment/shop", "--timeout=2m")
	created := strings.Fields(c.kubectl(t, "", "get", "events", "--output=name", "--field-selector=reason=SuccessfulCreate,involvedObject.kind=ReplicaSet"))
	if len(created) != 5 {
		t.Errorf("%d pods were created, want payments, three shops and one replacement", len(created))
	}
}

func testFailingJob(t *testing.T, c *cluster) {
	manifest, err := os.ReadFile("manifests/shop.yml")
	must(t, err)
	c.kubectl(t, "", "delete", "deployment/shop", "jobs/"+c.kubectl(t, "", "get", "jobs", "--output=jsonpath={.items[0].metadata.name}"), "--cascade=foreground")
	c.kubectl(t, strings.Replace(string(manifest), "proxy_read_timeout 500ms", "proxy_read_timeout 2s", 1), "apply", "--filename=-")
	c.kubectl(t, "", "rollout", "status", "deployment/shop", "--timeout=2m")

	job := c.kubectl(t, "", "create", "--filename=job.yml", "--output=name")
	state := c.awaitJob(t)
	output := c.kubectl(t, "", "logs", job)
	codes := c.kubectl(t, "", "get", "pods", "--selector=job-name", "--output=jsonpath={.items[*].status.containerStatuses[0].state.terminated.exitCode}")
	if state != "Failed" || codes != "1" || !strings.Contains(output, "FAIL timeout_fires") {
		t.Errorf("the Job is %s, with the exit codes %q:\n%s", state, codes, output)
	}
}

// awaitJob returns how the namespace's one Job ended. Its activeDeadlineSeconds bounds the wait.
func (c *cluster) awaitJob(t *testing.T) string {
	for ; ; time.Sleep(time.Second) {
		conditions := strings.Fields(c.kubectl(t, "", "get", "jobs", "--output=jsonpath={.items[0].status.conditions[*].type}"))
		for _, end := range []string{"Complete", "Failed"} {
			if slices.Contains(conditions, end) {
				return end
			}
		}
	}
}
