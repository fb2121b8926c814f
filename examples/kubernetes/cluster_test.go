// Package kubernetes tests the example against a real API server, and with -containers on a whole node.
package kubernetes

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

const (
	namespace = "chaos-example"
	// The kubeconfig's contexts are admin, and runner for the Job's service account.
	kubeconfig = `{"apiVersion": "v1", "kind": "Config", "current-context": "admin",
		"clusters": [{"name": "test", "cluster": {"server": "https://%s:%s", "certificate-authority": "apiserver.crt"}}],
		"users": [{"name": "admin", "user": {"token": %q}}],
		"contexts": [{"name": "admin", "context": {"cluster": "test", "user": "admin"}},
			{"name": "runner", "context": {"cluster": "test", "user": "runner"}}]}`
)

type cluster struct {
	dir, port   string
	runnerToken string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// startAPIServer starts etcd and an API server that listens on address.
func startAPIServer(t *testing.T, address string, flags ...string) *cluster {
	e2e.Require(t, "etcd", "kube-apiserver", "kubectl")
	c := &cluster{dir: t.TempDir()}
	_, c.port = porttest.Reserve(t)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	keyFile := write(t, c.dir, "accounts.key", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	token := rand.Text()
	write(t, c.dir, "kubeconfig", fmt.Sprintf(kubeconfig, address, c.port, token))

	server := exec.Command("kube-apiserver", "--etcd-servers="+startEtcd(t),
		"--bind-address="+address, "--advertise-address="+address,
		"--secure-port="+c.port, "--cert-dir="+c.dir, "--service-cluster-ip-range=203.0.113.0/24",
		"--authorization-mode=RBAC", "--token-auth-file="+write(t, c.dir, "tokens.csv", token+",admin,admin,system:masters"),
		"--service-account-issuer=https://127.0.0.1", "--service-account-key-file="+keyFile, "--service-account-signing-key-file="+keyFile)
	server.Args, server.Env = append(server.Args, flags...), c.env()
	process := daemon.Start(t, server)
	process.AwaitPort(address + ":" + c.port)
	process.Await(func() error {
		_, err := c.try("", "get", "--raw=/readyz")
		return err
	})
	return c
}

// startCluster installs the example on an API server that has no kubelet or controller beside it.
func startCluster(t *testing.T) *cluster {
	// A loopback address may be advertised only if it is not published as the cluster's endpoint.
	c := startAPIServer(t, "127.0.0.1", "--endpoint-reconciler-type=none")
	c.kubectl(t, "", "apply", "--warnings-as-errors", "--filename=manifests")
	c.kubectl(t, "", "create", "serviceaccount", "default") // the job of a controller
	c.runnerToken = c.kubectl(t, "", "create", "token", "chaos-runner")
	c.kubectl(t, "", "config", "set-credentials", "runner", "--token="+c.runnerToken)
	return c
}

func startEtcd(t *testing.T) (url string) {
	clients, _ := porttest.Reserve(t)
	peers, _ := porttest.Reserve(t)
	url, peerURL := "http://"+clients, "http://"+peers
	daemon.Start(t, exec.Command("etcd", "--data-dir="+t.TempDir(), "--unsafe-no-fsync",
		"--listen-client-urls="+url, "--advertise-client-urls="+url,
		"--listen-peer-urls="+peerURL, "--initial-advertise-peer-urls="+peerURL, "--initial-cluster=default="+peerURL,
	)).AwaitPort(clients)
	return url
}

// env keeps kubectl away from the user's own clusters, and from the one that the test may be running in.
func (c *cluster) env() []string {
	return []string{
		"KUBECONFIG=" + filepath.Join(c.dir, "kubeconfig"), "KUBECACHEDIR=" + filepath.Join(c.dir, "cache"), "KUBERC=off",
		"KUBERNETES_SERVICE_HOST=", "KUBERNETES_MASTER=",
	}
}

func (c *cluster) try(input string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("kubectl", append([]string{"--namespace=" + namespace}, args...)...)
	cmd.Env, cmd.Stdin, cmd.Stderr = c.env(), strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("kubectl %q: %w: %s", args, err, &stderr)
	}
	return strings.TrimSpace(string(output)), err
}

func (c *cluster) kubectl(t *testing.T, input string, args ...string) string {
	t.Helper()
	output, err := c.try(input, args...)
	must(t, err)
	return output
}

// podSpec is the pod template of a Deployment or a Job.
func (c *cluster) podSpec(t *testing.T, workload string) string {
	return c.kubectl(t, "", "get", workload, "--output=jsonpath={.spec.template.spec}")
}

// addPod does the work of the controller, the scheduler and the kubelet's status report. Being on a node, the pod
// stays terminating once it is deleted.
func (c *cluster) addPod(t *testing.T, spec, app, name, ip string, ready bool) {
	t.Helper()
	c.kubectl(t, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": %q, "labels": {"app": %q}}, "spec": {"nodeName": "node", %s}`,
		name, app, spec[1:]), "create", "--raw=/api/v1/namespaces/"+namespace+"/pods", "--filename=-")
	status := map[bool]string{true: "True", false: "False"}[ready]
	c.kubectl(t, "", "patch", "pod", name, "--subresource=status", "--type=merge",
		fmt.Sprintf(`--patch={"status": {"phase": "Running", "podIP": %q, "conditions": [{"type": "Ready", "status": %q}]}}`, ip, status))
}

const onlyTerminating = "--output=jsonpath={.items[?(@.metadata.deletionTimestamp)].metadata.name}"

// terminating names the app's pods that have been deleted.
func (c *cluster) terminating(t *testing.T, app string) []string {
	return strings.Fields(c.kubectl(t, "", "get", "pods", "--selector=app="+app, onlyTerminating))
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func TestWithAPIServer(t *testing.T) {
	c := startCluster(t)
	for name, test := range map[string]func(*testing.T, *cluster){
		"the Job runs once":              testJob,
		"the runner may do little":       testRBAC,
		"kill_pod keeps its limits":      testKillPod,
		"a pod uses its service account": testInCluster,
		"the scenario passes":            testScenario,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, c)
		})
	}
}

func TestMain(m *testing.M) { e2e.Main(m) }
