// Package containers runs tests that need a container engine or a kubelet, apart from the machine's own.
package containers

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

var enabled = flag.Bool("containers", false, "run the tests that start containers; they need Linux and root")

// NodeAddress is the sandbox's own address, which its containers can reach.
const NodeAddress = "192.0.2.1"

// outsideVariable marks the copy of the test that runs in the sandbox, and lists the namespaces that it has left.
const outsideVariable = "CHAOS_TEST_OUTER_NAMESPACES"

// Sandbox runs a top-level test again in namespaces of its own, and calls body there. The network has no way out,
// and every process, mount and firewall rule ends with the test.
func Sandbox(t *testing.T, body func(*testing.T)) {
	if outside := os.Getenv(outsideVariable); outside != "" {
		requireIsolation(t, strings.Fields(outside))
		body(t)
		return
	}
	if !*enabled {
		t.Skip("skipped: it starts containers, which takes the flag -containers")
	}
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		t.Fatal("-containers needs Linux and root")
	}
	// Nothing can be downloaded inside.
	Run(t, "go", "-C", e2e.Root(), "mod", "download")
	e2e.Build(t, "cmd/chaos")

	cmd := exec.Command("bash", script("sandbox.sh"), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.v", "-test.timeout=20m")
	cmd.Env = append(os.Environ(), outsideVariable+"="+strings.Join(namespaces(t), " "))
	cmd.Stdout, cmd.Stderr = t.Output(), t.Output()
	if err := cmd.Run(); err != nil {
		t.Fatalf("in the sandbox: %v", err)
	}
}

// Run returns the output of a command, and ends the test if it fails.
func Run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := exec.Command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func script(name string) string {
	return filepath.Join(e2e.Root(), "examples", "internal", "containers", name)
}
