package daemon

import (
	"os/exec"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// Redis runs a new server until the test ends.
func Redis(t testing.TB, flags ...string) (addr string) {
	t.Helper()
	e2e.Require(t, "redis-server")
	addr, port := porttest.Reserve(t)
	flags = append(flags, "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir())
	Start(t, exec.Command("redis-server", flags...)).AwaitPort(addr)
	return addr
}
