package daemon

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

// nginxConfig keeps nginx in one process, and all its files in its prefix.
const nginxConfig = `
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
	access_log off;
	client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
	%s
}`

// WriteNginxConfig writes an nginx.conf with these server blocks into dir.
func WriteNginxConfig(t testing.TB, dir, servers string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "nginx.conf"), fmt.Appendf(nil, nginxConfig, servers), 0o600); err != nil {
		t.Fatal(err)
	}
}

// Nginx starts nginx in dir with these server blocks.
func Nginx(t testing.TB, dir, servers string) *Process {
	t.Helper()
	e2e.Require(t, "nginx")
	WriteNginxConfig(t, dir, servers)
	return Start(t, exec.Command("nginx", "-p", dir, "-c", "nginx.conf", "-e", "stderr"))
}
