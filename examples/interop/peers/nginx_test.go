package peers

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

const site = `
	location /zipped { gzip on; gzip_types *; alias file; add_trailer X-Sum 42; }
	location /moved { return 302 http://127.0.0.1/elsewhere; }
	location /empty { add_header Set-Cookie a=1; add_header set-cookie b=2; return 204; }
	location /echo { return 200 "$request_uri $http_x_odd"; }
	location /uploads { dav_methods PUT; create_full_put_path on; }`

// startNginx returns its address and the folder that it serves, which holds "file".
func startNginx(t *testing.T, locations string) (addr, dir string) {
	e2e.Require(t, "curl")
	addr, _ = porttest.Reserve(t)
	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "file"), noise(2_000_000), 0o600))
	daemon.Nginx(t, dir, fmt.Sprintf("server { listen %s; root .; client_max_body_size 0; %s }", addr, locations)).AwaitPort(addr)
	return addr, dir
}

func curl(t *testing.T, args ...string) (output string, exitCode int) {
	t.Helper()
	cmd := exec.CommandContext(patient(t), "curl", append([]string{"--disable", "--silent", "--noproxy", "*"}, args...)...)
	stdout, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(stdout), cmd.ProcessState.ExitCode()
}

// perHop matches the header lines that may differ between two answers to one request.
var perHop = regexp.MustCompile(`(?m)^(Date|Connection): .*\r\n`)

func TestCurlGetsTheSameAnswerFromNginxThroughTheProxy(t *testing.T) {
	t.Parallel()
	addr, _ := startNginx(t, site)
	proxy := start(t, faultproxy.Config{Upstream: "http://" + addr})
	for _, request := range [][]string{
		{"/file"}, {"/file", "--head"}, {"/file", "--range", "10-99"}, {"/file", "--http1.0"}, {"/file", "-H", "If-None-Match: *"},
		{"/zipped", "--compressed"}, {"/moved"}, {"/empty"}, {"/missing"},
		{"/echo/a%2Fb//../c?x=%20&x=+", "--path-as-is", "-H", "x-ODD: a,  b"},
	} {
		fetch := func(base string) string {
			output, code := curl(t, append([]string{"--include", base + request[0]}, request[1:]...)...)
			if code != 0 {
				t.Errorf("curl %s %q exited with %d", base, request, code)
			}
			return perHop.ReplaceAllString(output, "")
		}
		if got, want := fetch(proxy.URL()), fetch("http://"+addr); got != want {
			t.Errorf("%q: got %d bytes, %.400q\nwant %d bytes, %.400q", request, len(got), got, len(want), want)
		}
	}
}

func TestCurlUploadsInEveryProtocol(t *testing.T) {
	t.Parallel()
	addr, dir := startNginx(t, site)
	plain := start(t, faultproxy.Config{Upstream: "http://" + addr})
	secure, trust := startSecure(t, addr)
	for name, c := range map[string]struct {
		proxy *faultproxy.Proxy
		flags []string
		want  string
	}{
		"continue": {plain, []string{"-H", "Expect: 100-continue", "--expect100-timeout", "60"}, "201 1.1"},
		"chunked":  {plain, []string{"-H", "Transfer-Encoding: chunked"}, "201 1.1"},
		"h2c":      {plain, []string{"--http2-prior-knowledge"}, "201 2"},
		"tls":      {secure, []string{trust[0], trust[1], "--http1.1"}, "201 1.1"},
		"h2":       {secure, trust, "201 2"},
	} {
		got, code := curl(t, append(c.flags, "-T", filepath.Join(dir, "file"), "-w", "%{http_code} %{http_version}", c.proxy.URL()+"/uploads/"+name)...)
		stored, err := os.ReadFile(filepath.Join(dir, "uploads", name))
		if got != c.want || !bytes.Equal(stored, noise(2_000_000)) {
			t.Errorf("%s: got %q and exit code %d, want %q; nginx stored %d bytes (%v)", name, got, code, c.want, len(stored), err)
		}
	}
}

// startSecure also returns the flags that make curl trust the proxy.
func startSecure(t *testing.T, upstream string) (*faultproxy.Proxy, []string) {
	proxy := start(t, faultproxy.Config{Upstream: "http://" + upstream, TLS: &faultproxy.TLS{}})
	file := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(file, proxy.Authority().PEM(), 0o600))
	return proxy, []string{"--cacert", file}
}

func TestCurlNamesEachFault(t *testing.T) {
	t.Parallel()
	addr, _ := startNginx(t, site)
	const refused, partial, httpError, timedOut, emptyReply, reset, badCertificate = 7, 18, 22, 28, 52, 56, 60
	for _, c := range []struct {
		fault faultproxy.Fault
		want  int
	}{
		{faultproxy.Fault{Refuse: true}, refused},
		{faultproxy.Fault{Truncate: new(faultproxy.Size(1000))}, partial},
		{faultproxy.Fault{Drop: faultproxy.Close, At: faultproxy.AtBody}, partial},
		{faultproxy.Fault{Error: &faultproxy.Reply{Status: 503}}, httpError},
		{faultproxy.Fault{Hang: true}, timedOut},
		{faultproxy.Fault{Blackhole: true}, timedOut},
		{faultproxy.Fault{Drop: faultproxy.Close}, emptyReply},
		{faultproxy.Fault{Drop: faultproxy.Reset}, reset},
		{faultproxy.Fault{TLS: "expired"}, badCertificate},
		{faultproxy.Fault{TLS: "wrong_host"}, badCertificate},
		{faultproxy.Fault{TLS: "untrusted"}, badCertificate},
		{faultproxy.Fault{TLS: "stall"}, timedOut},
	} {
		t.Run(c.fault.String(), func(t *testing.T) {
			if c.fault.Blackhole && runtime.GOOS != "linux" {
				t.Skip("blackhole needs Linux")
			}
			proxy, flags := start(t, faultproxy.Config{Upstream: "http://" + addr}), []string(nil)
			if c.fault.TLS != "" {
				proxy, flags = startSecure(t, addr)
			}
			flags = append(flags, "--fail", proxy.URL()+"/file")
			limit := []string{"--max-time", "20"}
			if c.fault.Hang {
				limit[1] = "0.2"
			} else if c.want == timedOut {
				limit = []string{"--connect-timeout", "0.2"}
			}
			inject(t, proxy, c.fault)
			if _, code := curl(t, append(limit, flags...)...); code != c.want {
				t.Errorf("curl exited with %d, want %d", code, c.want)
			}
			must(t, proxy.SetFaults())
			if _, code := curl(t, flags...); code != 0 {
				t.Errorf("with the fault lifted, curl exited with %d", code)
			}
		})
	}
}

func TestNginxAsTheCaller(t *testing.T) {
	t.Parallel()
	proxy := start(t, faultproxy.Config{Stub: []faultproxy.Stub{{Status: 200, Body: "fine"}}})
	addr, _ := startNginx(t, strings.ReplaceAll(`
		location / { proxy_pass URL; }
		location /hasty { proxy_pass URL; proxy_read_timeout 200ms; }`, "URL", proxy.URL()))
	for _, c := range []struct {
		faults     []faultproxy.Fault
		path, want string
	}{
		{nil, "/", "fine200"},
		{[]faultproxy.Fault{{Error: &faultproxy.Reply{Status: 429, Body: "later"}}}, "/", "later429"},
		{[]faultproxy.Fault{{Drop: faultproxy.Reset}}, "/", "502"},
		{[]faultproxy.Fault{{Hang: true}}, "/hasty", "504"},
	} {
		inject(t, proxy, c.faults...)
		if got, _ := curl(t, "-w", "%{http_code}", "http://"+addr+c.path); !strings.HasSuffix(got, c.want) {
			t.Errorf("%v: got %q, want it to end in %q", c.faults, got, c.want)
		}
	}
}
