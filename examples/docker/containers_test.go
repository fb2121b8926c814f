package docker

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/containers"
	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestInContainers(t *testing.T) {
	containers.Sandbox(t, func(t *testing.T) {
		containers.BuildImages(t)
		containers.ServeDocker(t)
		t.Run("the image has chaos, a shell and kubectl, and is not root", testImage)
		t.Run("the Compose example passes and leaves nothing", testCompose)
		t.Run("chaos init routes a project's calls, and its scenario tells a long timeout from a short one", testInit)
	})
}

func testImage(t *testing.T) {
	if output := containers.Run(t, "docker", "run", "--rm", "--pull=never", "chaos", "--help"); !strings.Contains(output, "chaos [command]") {
		t.Errorf("the entry point printed:\n%s", output)
	}
	output := containers.Run(t, "docker", "run", "--rm", "--pull=never", "--entrypoint=sh", "chaos", "-c", "id -u && kubectl version --client")
	if !strings.HasPrefix(output, "65532\nClient Version") {
		t.Errorf("the shell printed:\n%s", output)
	}
}

func testCompose(t *testing.T) {
	report := e2e.Run(t, e2e.Case{File: "scenario.yaml", Args: []string{"--bind", "0.0.0.0", "--advertise", "host.docker.internal"}})
	t.Log(report.Output)
	requireNoContainers(t)
}

func testInit(t *testing.T) {
	project, err := os.ReadFile("project/compose.yml")
	if err != nil {
		t.Fatal(err)
	}
	chaos := e2e.Build(t, "cmd/chaos")
	for timeout, verdict := range map[string]e2e.Verdict{"500ms": e2e.Pass, "4s": e2e.Fail} {
		t.Run(timeout, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.WriteFile("compose.yml", bytes.Replace(project, []byte("500ms"), []byte(timeout), 1), 0o600); err != nil {
				t.Fatal(err)
			}
			t.Log(containers.Run(t, chaos, "init", "--compose", "compose.yml", "--service", "shop"))
			report := e2e.Run(t, e2e.Case{
				File: "scenario.yaml", Args: []string{"--bind", "0.0.0.0"},
				Want: map[string]e2e.Verdict{"payments hangs/timeout_fires": verdict, "stock hangs/timeout_fires": verdict},
			})
			t.Log(report.Output)
			requireNoContainers(t)
		})
	}
}

func requireNoContainers(t *testing.T) {
	if left := containers.Run(t, "docker", "ps", "--all", "--quiet"); left != "" {
		t.Errorf("containers are left: %s", left)
	}
}
