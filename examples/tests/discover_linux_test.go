package tests

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// initFor runs chaos init in a new folder, on a service that runs a script and then serves that folder.
func initFor(t *testing.T, script string, env []string, flags ...string) (dir, output string, err error) {
	t.Helper()
	e2e.Require(t, "curl", "python3")
	_, port := porttest.Reserve(t)
	dir = t.TempDir()
	script += "\nexec python3 -m http.server --bind 127.0.0.1 " + port
	if err := os.WriteFile(filepath.Join(dir, "start"), []byte("#!/bin/sh -e\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(e2e.Build(t, "cmd/chaos"), append([]string{"init"}, flags...)...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	printed, err := cmd.CombinedOutput()
	return dir, string(printed), err
}

func greeter(t *testing.T) *httptest.Server {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") }))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	t.Cleanup(server.Close)
	return server
}

func local(address string) string { return strings.Replace(address, "127.0.0.1", "localhost", 1) }

// It runs alone, since setting up its servers would starve the targets of other tests.
func TestDiscoveryTellsProtocolsApart(t *testing.T) {
	e2e.Require(t, "psql", "mariadb", "redis-server")
	files := t.TempDir()
	authority, err := faultproxy.NewAuthority()
	if err != nil {
		t.Fatal(err)
	}
	certificate, err := authority.Issue("localhost")
	if err != nil {
		t.Fatal(err)
	}
	secure := func(h2 bool, clients tls.ClientAuthType) string {
		server := greeter(t)
		server.EnableHTTP2, server.TLS = h2, &tls.Config{Certificates: []tls.Certificate{certificate}, ClientAuth: clients}
		server.StartTLS()
		return local(server.URL)
	}
	https, h2, pinned, mutual := secure(false, tls.NoClientCert), secure(true, tls.NoClientCert), secure(false, tls.NoClientCert), secure(false, tls.RequestClientCert)
	plain, h2c, onSocket, stranger := greeter(t), greeter(t), greeter(t), greeter(t)
	h2c.Config.Protocols = new(http.Protocols)
	h2c.Config.Protocols.SetUnencryptedHTTP2(true)
	socket := filepath.Join(files, "api.sock")
	_ = onSocket.Listener.Close()
	onSocket.Listener, err = net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	plain.Start()
	h2c.Start()
	onSocket.Start()
	stranger.StartTLS()
	ca, strangerCA := filepath.Join(files, "ca.pem"), filepath.Join(files, "stranger.pem")
	for path, text := range map[string][]byte{ca: authority.PEM(), strangerCA: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stranger.Certificate().Raw})} {
		if err := os.WriteFile(path, text, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	postgres, mariaDB, redis := daemon.Postgres(t), daemon.MariaDB(t), daemon.Redis(t)
	_, mariaDBPort, _ := net.SplitHostPort(mariaDB)
	down, _ := porttest.Reserve(t)

	dir, output, err := initFor(t, strings.Join([]string{
		"curl -fsS " + plain.URL,
		"curl -fsS --http2-prior-knowledge " + h2c.URL,
		"curl -fsS --unix-socket " + socket + " http://api/",
		"curl -fsS " + https, "curl -fsS " + h2, "curl -fsS " + mutual,
		"curl -fsS --cacert " + ca + " " + pinned,
		"curl -fsS --cacert " + strangerCA + " " + stranger.URL,
		"curl -fsS " + down + " || true",
		"psql 'postgres://app@" + postgres + "/postgres?sslmode=require' -c 'SELECT 1'",
		"mariadb --no-defaults -h 127.0.0.1 -u root -e 'SELECT 1' -P " + mariaDBPort,
		"redis-cli -u redis://" + redis + " GET a",
	}, "\n"), []string{"CURL_CA_BUNDLE=" + ca}, "--", "./start")
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	asTCP := func(url string) string { return strings.Replace(local(url), "https", "tcp", 1) }
	for _, want := range []string{
		local(plain.URL), strings.Replace(local(h2c.URL), "http", "h2c", 1), "api http, on the socket " + socket, https, h2,
		asTCP(pinned) + "; its calls cannot be read, because the service accepts only",
		asTCP(mutual) + "; its calls cannot be read, because it asks for a client certificate",
		asTCP(stranger.URL) + "; its calls cannot be read, because its certificate is from no authority",
		"It could not reach " + local(down),
		"postgres postgres://" + local(postgres) + "?sslmode=require", "mysql mysql://" + local(mariaDB), "redis redis://" + local(redis),
	} {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
			t.Errorf("%q is not in:\n%s", want, output)
		}
	}

	// The script stops at its first failure, so a service that gets ready has got through each of the proxies.
	scenario := "extends: scenario.yaml\nphases: [{for: 500ms, expect: [{responses: {status: 200}}]}]"
	if err := os.WriteFile(filepath.Join(dir, "healthy.yaml"), []byte(scenario), 0o644); err != nil {
		t.Fatal(err)
	}
	run := exec.Command(e2e.Build(t, "cmd/chaos"), "run", filepath.Join(dir, "healthy.yaml"))
	run.Env = append(os.Environ(), "CURL_CA_BUNDLE="+ca)
	if printed, err := run.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, printed)
	}
}

func TestDiscoveryWritesNoSecretDown(t *testing.T) {
	t.Parallel()
	dir, output, err := initFor(t, `test "$2" = "open sesame"; test "$4" = bob:hunter22; curl -fsS https://api.pay.test`, []string{"SHOP_TOKEN=tk-12345678"},
		"--stub", "api.pay.test", "--request", "GET /?api_key=key-87654321", "--header", "X-Auth-Token: tk-12345678",
		"--", "./start", "--password", "open sesame", "-u", "bob:hunter22")
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	written, err := os.ReadFile(filepath.Join(dir, "scenario.yaml"))
	if err != nil || !strings.Contains(string(written), "${env.SHOP_TOKEN}") || !strings.Contains(output, "PASSWORD") {
		t.Errorf("the variables are not named: %v\n%s\n%s", err, output, written)
	}
	for _, secret := range []string{"sesame", "hunter22", "12345678", "87654321"} {
		if strings.Contains(output+string(written), secret) {
			t.Errorf("%s is in:\n%s\n%s", secret, output, written)
		}
	}
}

func TestDiscoveryTakesTheServicesOwnOpenAPI(t *testing.T) {
	t.Parallel()
	const document = `{"openapi": "3.0.0", "info": {"title": "", "version": ""}, "paths": {
		"/start": {"get": {"operationId": "script", "responses": {}}, "delete": {"operationId": "erase", "responses": {}}},
		"/absent": {"get": {"operationId": "broken", "responses": {}}}}}`
	_, output, err := initFor(t, "echo '"+document+"' >openapi.json", nil, "--stub", "api.pay.test", "-o", "-", "--", "./start")
	if err != nil || !strings.Contains(output, "request: GET /start") || strings.Contains(output, "request: DELETE") || strings.Contains(output, "request: GET /absent") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestDiscoverySaysWhatWentWrong(t *testing.T) {
	t.Parallel()
	for want, script := range map[string]string{"no such setting": "echo no such setting; exit 4", "it reached no dependency": ""} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			dir, output, err := initFor(t, script, nil, "--", "./start")
			_, unwritten := os.Stat(filepath.Join(dir, "scenario.yaml"))
			if fmt.Sprint(err) != "exit status 3" || !strings.Contains(output, want) || unwritten == nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
}

// nginx is the hard case: it leaves its process group, and writes its title over its environment.
func TestDiscoveryFollowsADaemon(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "nginx")
	backend := greeter(t)
	backend.Start()
	dir := t.TempDir()
	address, _ := porttest.Reserve(t)
	config := fmt.Sprintf(`pid nginx.pid; error_log error.log; events {}
		http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
		server { listen %s; location / { proxy_pass %s; proxy_read_timeout 200ms; } } }`, address, backend.URL)
	const hang = `{extends: scenario.yaml, phases: [{for: 2s, faults: [{proxy: localhost-%d, hang: true}], expect: [{timeout_fires: {within: 1500ms}}]}]}`
	for name, text := range map[string]string{"nginx.conf": config, "hang.yaml": fmt.Sprintf(hang, backend.Listener.Addr().(*net.TCPAddr).Port)} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for _, args := range [][]string{{"init", "--", "nginx", "-p", dir, "-e", "error.log", "-c", "nginx.conf"}, {"run", "hang.yaml"}} {
		cmd := exec.Command(e2e.Build(t, "cmd/chaos"), args...)
		cmd.Dir = dir
		if output, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			t.Fatalf("nginx outlives chaos %s", args[0])
		}
	}
}
