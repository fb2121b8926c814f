package containers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
)

// podmanConfig asks for no systemd, and for no higher limits than an ordinary process has.
const podmanConfig = `
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]
log_driver = "k8s-file"
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
[network]
network_config_dir = "/run/networks"
`

// BuildImages gives podman the images that the examples name, with that of the Dockerfile as chaos:latest.
func BuildImages(t *testing.T) {
	e2e.Require(t, "podman", "runc", "busybox", "nginx", "kubectl")
	config := filepath.Join(t.TempDir(), "containers.conf")
	if err := os.WriteFile(config, []byte(podmanConfig), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("CONTAINERS_CONF_OVERRIDE", config)
	t.Setenv("PODMAN_IGNORE_CGROUPSV1_WARNING", "1")
	Run(t, "bash", script("images.sh"))
}

// ServeDocker makes `docker` and `docker compose` work for the rest of the test, with podman as their engine.
func ServeDocker(t *testing.T) {
	e2e.Require(t, "docker", "docker-compose")
	compose, _ := exec.LookPath("docker-compose")
	config := t.TempDir()
	Run(t, "mkdir", filepath.Join(config, "cli-plugins"))
	Run(t, "ln", "-s", compose, filepath.Join(config, "cli-plugins"))
	const socket = "unix:///run/podman.sock"
	t.Setenv("DOCKER_CONFIG", config)
	t.Setenv("DOCKER_HOST", socket)
	daemon.Start(t, exec.Command("podman", "system", "service", "--time=0", socket)).
		Await(func() error { return exec.Command("docker", "version").Run() })
}
