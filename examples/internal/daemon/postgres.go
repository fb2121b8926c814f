package daemon

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// Postgres runs a new server until the test ends. It offers TLS, and its superuser app has no password.
func Postgres(t testing.TB, flags ...string) (addr string) {
	t.Helper()
	e2e.Require(t, "pg_isready", "psql", "openssl")
	addr, port := porttest.Reserve(t)
	script := filepath.Join(e2e.Root(), "examples", "interop", "postgres", "postgres.sh")
	Start(t, exec.Command("sh", append([]string{script, port}, flags...)...)).Await(func() error {
		return exec.Command("pg_isready", "-h", "127.0.0.1", "-p", port, "-U", "app", "-d", "postgres").Run()
	})
	return addr
}
