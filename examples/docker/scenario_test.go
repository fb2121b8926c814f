// Package docker tests the example without an engine, and with -containers on podman.
package docker

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestAdvertisedAddressReachesTheComposeFile(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("skipped: it needs a second loopback address, which only Linux provides")
	}
	e2e.Require(t, "docker-compose", "nginx", "node")
	dir := t.TempDir()
	daemon.WriteNginxConfig(t, dir, "include shop.conf;")
	path := filepath.Join(e2e.Root(), "examples", "docker", "testdata") + ":" + os.Getenv("PATH")
	e2e.Run(t, e2e.Case{
		File: "scenario.yaml", Args: []string{"--bind", "127.0.0.2", "--advertise", "127.0.0.2"},
		Env: []string{"PATH=" + path, "NGINX_DIR=" + dir},
	})
	if config, err := os.ReadFile(filepath.Join(dir, "shop.conf")); !strings.Contains(string(config), "proxy_pass http://127.0.0.2:") {
		t.Errorf("Compose rendered %q (%v), without the advertised address", config, err)
	}
}
