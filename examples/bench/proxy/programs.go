//go:build linux

package main

import (
	"fmt"
	"net"
	"os/exec"
	"path/filepath"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

// Both peers are held to the TLS version and cipher that Go chooses.
const (
	haproxyConfig = `global
  maxconn 1000
  ssl-default-bind-ciphersuites TLS_AES_128_GCM_SHA256
defaults
  mode %s
  timeout connect 5s
  timeout client 1m
  timeout server 1m
listen bench
  bind %s %s
  server origin %s %s
`
	nginxConfig = `daemon off; pid nginx.pid; worker_processes %s; events {}
http {
  access_log off; keepalive_requests 1000000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  ssl_protocols TLSv1.3; ssl_conf_command Ciphersuites TLS_AES_128_GCM_SHA256;
  %s
}`
	nginxOrigin = `server { listen %s %s; return 200 "hello, world\n"; }`
	nginxProxy  = `upstream origin { server %s; keepalive 128; keepalive_requests 1000000000; }
  server {
    listen %s reuseport %s; ssl_certificate %[4]s; ssl_certificate_key %[4]s;
    location / { proxy_pass http://origin; proxy_http_version 1.1; proxy_set_header Connection ""; }
  }`
	toxiproxyConfig = `[{"name": "bench", "listen": %q, "upstream": %q, "enabled": true}]`
	toxiproxyName   = "Toxiproxy"
)

func haproxy(mode, bindOptions, serverOptions string) harness.Program {
	return harness.Program{Name: "HAProxy", Command: func(p *harness.Process) ([]string, string) {
		return []string{"haproxy", "-f", p.Config}, fmt.Sprintf(haproxyConfig, mode, p.Addr, bindOptions, p.Upstream, serverOptions)
	}}
}

func nginx(listenOptions, pem string) harness.Program {
	return harness.Program{Name: "nginx", Command: func(p *harness.Process) ([]string, string) {
		return nginxCommand(p, "auto", fmt.Sprintf(nginxProxy, p.Upstream, p.Addr, listenOptions, pem))
	}}
}

// origin is the nginx behind the proxies.
func origin(listenOptions string) harness.Program {
	return harness.Program{Name: "origin", Command: func(p *harness.Process) ([]string, string) {
		return nginxCommand(p, "1", fmt.Sprintf(nginxOrigin, p.Addr, listenOptions))
	}}
}

func nginxCommand(p *harness.Process, workers, servers string) (args []string, config string) {
	return []string{"nginx", "-e", "stderr", "-p", p.Dir, "-c", p.Config}, fmt.Sprintf(nginxConfig, workers, servers)
}

func buildToxiproxy(b *harness.Bench) (harness.Program, error) {
	server := filepath.Join(b.Dir, "toxiproxy")
	output, err := exec.CommandContext(b.Context, "go", "build", "-o", server, "github.com/Shopify/toxiproxy/v2/cmd/server").CombinedOutput()
	if err != nil {
		return harness.Program{}, fmt.Errorf("building Toxiproxy (run this from examples/bench): %w\n%s", err, output)
	}
	return harness.Program{Name: toxiproxyName, Controlled: true, Command: func(p *harness.Process) ([]string, string) {
		host, port, _ := net.SplitHostPort(p.Control)
		return []string{"env", "LOG_LEVEL=fatal", server, "-host", host, "-port", port, "-config", p.Config}, fmt.Sprintf(toxiproxyConfig, p.Addr, p.Upstream)
	}}, nil
}

// makeCertificate returns one file with a key and its certificate.
func makeCertificate(b *harness.Bench) (string, error) {
	pem := filepath.Join(b.Dir, "server.pem")
	output, err := exec.CommandContext(b.Context, "openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
		"-nodes", "-subj", "/CN=localhost", "-keyout", pem, "-out", pem).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("making a certificate: %w\n%s", err, output)
	}
	return pem, nil
}
