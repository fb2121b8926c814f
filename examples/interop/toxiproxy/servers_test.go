// Package toxiproxy holds chaos against the real Toxiproxy: each test asks the same of both.
package toxiproxy

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var buildOriginal = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "tool", "-n", "github.com/Shopify/toxiproxy/v2/cmd/server").Output()
})

func original(t *testing.T) string {
	path, err := buildOriginal()
	must(t, err)
	return strings.TrimSpace(string(path))
}

// standIn is chaos under Toxiproxy's name.
func standIn(t *testing.T) string {
	link := filepath.Join(t.TempDir(), "toxiproxy-server")
	must(t, os.Symlink(e2e.Build(t, "cmd/chaos"), link))
	return link
}

// serve starts either program with the same flags, and returns the URL of its API.
func serve(t *testing.T, program string, flags ...string) string {
	addr, port := porttest.Reserve(t)
	cmd := exec.Command(program, append([]string{"-host", "127.0.0.1", "-port=" + port, "-seed", "1", "-proxy-metrics"}, flags...)...)
	cmd.Env = []string{"LOG_LEVEL=error"}
	daemon.Start(t, cmd).AwaitPort(addr)
	return "http://" + addr
}

func onBoth(t *testing.T, test func(t *testing.T, program string)) {
	t.Parallel()
	for name, program := range map[string]func(*testing.T) string{"toxiproxy": original, "chaos": standIn} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, program(t))
		})
	}
}

// upstream serves each connection with handle, and then closes it.
func upstream(t *testing.T, handle func(net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func(conn net.Conn) {
				defer conn.Close()
				handle(conn)
			}(conn)
		}
	}()
	return listener.Addr().String()
}

func echo(conn net.Conn) { _, _ = io.Copy(conn, conn) }
