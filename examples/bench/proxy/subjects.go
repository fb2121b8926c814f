//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/chaos/chaos/faultproxy/ports"
)

type subject string

const (
	ours         subject = "faultproxy"
	toxiproxy    subject = "Toxiproxy"
	haproxy      subject = "HAProxy"
	nginx        subject = "nginx"
	reverseProxy subject = "ReverseProxy"
	origin       subject = "origin" // the nginx behind the proxies
)

type bench struct {
	options
	ctx   context.Context
	dir   string
	ports ports.Reservations
}

// process is a running subject.
type process struct {
	who           subject
	addr, control string
	pid           int
	stop          func()
}

const (
	haproxyConfig = `global
  maxconn 1000
defaults
  mode tcp
  timeout connect 5s
  timeout client 1m
  timeout server 1m
listen bench
  bind %s
  server origin %s
`
	nginxConfig = `daemon off; pid nginx.pid; worker_processes %s; events {}
http {
  access_log off; keepalive_requests 1000000000;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  %s
}`
	nginxOrigin = `server { listen %s; return 200 "hello, world\n"; }`
	nginxProxy  = `upstream origin { server %[2]s; keepalive 128; keepalive_requests 1000000000; }
  server { listen %[1]s reuseport; location / { proxy_pass http://origin; proxy_http_version 1.1; proxy_set_header Connection ""; } }`
	toxiproxyConfig = `[{"name": "bench", "listen": %q, "upstream": %q, "enabled": true}]`
)

func (b *bench) buildToxiproxy() error {
	build := exec.CommandContext(b.ctx, "go", "build", "-o", filepath.Join(b.dir, "toxiproxy"), "github.com/Shopify/toxiproxy/v2/cmd/server")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building Toxiproxy (run this from examples/bench): %w\n%s", err, output)
	}
	return nil
}

func (b *bench) command(p *process, scheme, upstream, file string) (args []string, config string) {
	switch p.who {
	case toxiproxy:
		host, port, _ := net.SplitHostPort(p.control)
		return []string{filepath.Join(b.dir, "toxiproxy"), "-host", host, "-port", port, "-config", file}, fmt.Sprintf(toxiproxyConfig, p.addr, upstream)
	case haproxy:
		return []string{"haproxy", "-f", file}, fmt.Sprintf(haproxyConfig, p.addr, upstream)
	case nginx:
		config = fmt.Sprintf(nginxConfig, "auto", fmt.Sprintf(nginxProxy, p.addr, upstream))
	case origin:
		config = fmt.Sprintf(nginxConfig, "1", fmt.Sprintf(nginxOrigin, p.addr))
	default:
		return []string{"/proc/self/exe", serveCommand, string(p.who), p.addr, scheme + "://" + upstream, p.control}, ""
	}
	return []string{"nginx", "-e", "stderr", "-p", filepath.Dir(file), "-c", file}, config
}

func (b *bench) start(who subject, scheme, upstream string) (*process, error) {
	p := &process{who: who}
	for _, addr := range []*string{&p.addr, &p.control} {
		port, err := b.ports.Reserve("127.0.0.1")
		if err != nil {
			return nil, err
		}
		*addr = "127.0.0.1:" + port
	}
	dir, err := os.MkdirTemp(b.dir, "")
	if err != nil {
		return nil, err
	}
	file := filepath.Join(dir, "config")
	args, config := b.command(p, scheme, upstream, file)
	if err := os.WriteFile(file, []byte(config), 0o600); err != nil {
		return nil, err
	}
	var output strings.Builder
	ctx, cancel := context.WithCancel(b.ctx)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "LOG_LEVEL=fatal"), &output
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, 5*time.Second
	p.stop = func() {
		cancel()
		_ = cmd.Wait() // it was told to end
	}
	if err = cmd.Start(); err == nil {
		p.pid, err = cmd.Process.Pid, p.awaitReady()
	}
	if err != nil {
		p.stop()
		return nil, fmt.Errorf("starting %s: %w\n%s", who, err, &output)
	}
	return p, nil
}

func (p *process) awaitReady() error {
	addr := p.addr
	if p.who == ours || p.who == toxiproxy {
		addr = p.control // which opens last
	}
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("tcp", addr); err == nil {
			return conn.Close()
		} else if time.Now().After(deadline) {
			return err
		}
	}
}

func (p *process) addLatency(d time.Duration) error {
	return p.addFault(fmt.Sprintf(`{"latency": %q}`, d), fmt.Sprintf(`{"type": "latency", "attributes": {"latency": %d}}`, d.Milliseconds()))
}

func (p *process) addBandwidth(bytesPerSecond int) error {
	return p.addFault(fmt.Sprintf(`{"bandwidth": "%d/s"}`, bytesPerSecond), fmt.Sprintf(`{"type": "bandwidth", "attributes": {"rate": %d}}`, bytesPerSecond/1000))
}

func (p *process) addFault(fault, toxic string) error {
	if p.who == toxiproxy {
		return p.post("/proxies/bench/toxics", toxic)
	}
	return p.post("/", "["+fault+"]")
}

func (p *process) clearFaults() error {
	if p.who == toxiproxy {
		return p.post("/reset", "")
	}
	return p.post("/", "[]")
}

func (p *process) post(path, body string) error {
	response, err := http.Post("http://"+p.control+path, "application/json", strings.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}
