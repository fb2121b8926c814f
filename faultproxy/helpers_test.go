package faultproxy_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

type (
	Call   = faultproxy.Call
	Config = faultproxy.Config
	Fault  = faultproxy.Fault
)

// patience is how long a test waits for something that must happen.
const patience = 20 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a proxy, with all that its observer has heard.
type rig struct {
	*faultproxy.Proxy
	t *testing.T

	mu      sync.Mutex
	events  []Call
	changed chan struct{}
}

func start(t *testing.T, config Config, faults ...Fault) *rig {
	t.Helper()
	r := &rig{t: t, changed: make(chan struct{})}
	config.Observer = func(c Call) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, c)
		close(r.changed)
		r.changed = make(chan struct{})
	}
	r.Proxy = must(faultproxy.Start(config))
	t.Cleanup(func() { check(t, r.Close()) })
	r.set(faults...)
	return r
}

func (r *rig) set(faults ...Fault) {
	r.t.Helper()
	check(r.t, r.SetFaults(faults...))
}

// await returns the nth report, from 1, of the given stage.
func (r *rig) await(stage faultproxy.Stage, nth int) Call {
	r.t.Helper()
	for timeout := time.After(patience); ; {
		r.mu.Lock()
		changed := r.changed
		r.mu.Unlock()
		matching := r.reached(stage)
		if len(matching) >= nth {
			return matching[nth-1]
		}
		select {
		case <-changed:
		case <-timeout:
			r.t.Fatalf("%d calls reached the stage %s, want %d", len(matching), stage, nth)
		}
	}
}

func (r *rig) reached(stage faultproxy.Stage) []Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.events), func(c Call) bool { return c.Stage != stage })
}

// ended returns the nth call to end, and checks its outcome.
func (r *rig) ended(nth int, outcome faultproxy.Outcome) Call {
	r.t.Helper()
	call := r.await(faultproxy.Ended, nth)
	if call.Outcome != outcome {
		r.t.Fatalf("outcome %s, want %s: %+v", call.Outcome, outcome, call)
	}
	return call
}

func (r *rig) dial() *peer { return dial(r.t, r.Addr()) }

// expectTurnedAway requires a new connection to end at once. A reset can come before the dial has returned.
func (r *rig) expectTurnedAway(how faultproxy.Drop) {
	r.t.Helper()
	conn, err := net.Dial("tcp", r.Addr())
	if how == faultproxy.Reset && errors.Is(err, syscall.ECONNRESET) {
		return
	}
	check(r.t, err)
	newPeer(r.t, conn).expectEnd(how)
}

// client speaks HTTP/1.1, or HTTP/2 alone, and trusts the proxy.
func (r *rig) client(http2 bool) *http.Client {
	transport := &http.Transport{Protocols: new(http.Protocols), DisableCompression: true}
	transport.Protocols.SetHTTP1(!http2)
	transport.Protocols.SetHTTP2(http2)
	transport.Protocols.SetUnencryptedHTTP2(http2)
	if r.Authority() != nil {
		transport.TLSClientConfig = trusting(r.Authority())
	}
	r.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: patience}
}

// peer is one end of a connection, driven byte by byte.
type peer struct {
	*net.TCPConn
	t      *testing.T
	reader *bufio.Reader
}

func newPeer(t *testing.T, conn net.Conn) *peer {
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(patience))
	return &peer{conn.(*net.TCPConn), t, bufio.NewReader(conn)}
}

func dial(t *testing.T, addr string) *peer {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	check(t, err)
	return newPeer(t, conn)
}

func (p *peer) send(text string) *peer {
	p.t.Helper()
	_, err := io.WriteString(p, text)
	check(p.t, err)
	return p
}

func (p *peer) expect(want string) *peer {
	p.t.Helper()
	got := make([]byte, len(want))
	if n, err := io.ReadFull(p.reader, got); string(got) != want {
		p.t.Fatalf("read %.300q and %v, want %.300q", got[:n], err, want)
	}
	return p
}

// expectEnd requires a reset or a FIN, with no byte before it.
func (p *peer) expectEnd(how faultproxy.Drop) {
	p.t.Helper()
	want := io.EOF
	if how == faultproxy.Reset {
		want = syscall.ECONNRESET
	}
	if b, err := p.reader.ReadByte(); !errors.Is(err, want) {
		p.t.Fatalf("read %q and %v, want %v", b, err, want)
	}
}

func (p *peer) reset() {
	check(p.t, p.SetLinger(0))
	check(p.t, p.Close())
}

// response reads one response, and returns its status and body.
func (p *peer) response() (int, string) {
	p.t.Helper()
	r, err := http.ReadResponse(p.reader, nil)
	check(p.t, err)
	return r.StatusCode, readBody(p.t, r)
}

// rawUpstream hands the test each connection that it accepts.
type rawUpstream struct {
	*net.TCPListener
	t *testing.T
}

func listen(t *testing.T) rawUpstream {
	return rawUpstream{porttest.Listen(t).(*net.TCPListener), t}
}

func (u rawUpstream) config(scheme string) Config {
	return Config{Upstream: scheme + "://" + u.Addr().String(), PreserveHost: scheme == "http"}
}

func (u rawUpstream) next() *peer {
	u.t.Helper()
	check(u.t, u.SetDeadline(time.Now().Add(patience)))
	conn, err := u.Accept()
	check(u.t, err)
	return newPeer(u.t, conn)
}

// connect starts a TCP proxy, and returns both ends of a connection through it.
func connect(t *testing.T, faults ...Fault) (r *rig, client, server *peer) {
	upstream := listen(t)
	r = start(t, upstream.config("tcp"), faults...)
	return r, r.dial(), upstream.next()
}

func echoServer(t *testing.T) Config {
	upstream := listen(t)
	go func() {
		for conn, err := upstream.Accept(); err == nil; conn, err = upstream.Accept() {
			go func() {
				defer conn.Close()
				_, _ = io.Copy(struct{ io.Writer }{conn}, struct{ io.Reader }{conn}) // no splice, whose pipes outlive it
			}()
		}
	}()
	return upstream.config("tcp")
}

// origin is an upstream in HTTP/1.1 and h2c that counts its requests.
type origin struct {
	*httptest.Server
	requests atomic.Int64
}

func newOrigin(t *testing.T, handler http.HandlerFunc) *origin {
	o := &origin{}
	o.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.requests.Add(1)
		handler(w, r)
	}))
	o.Config.Protocols = new(http.Protocols)
	o.Config.Protocols.SetHTTP1(true)
	o.Config.Protocols.SetUnencryptedHTTP2(true)
	o.Start()
	t.Cleanup(o.Close)
	return o
}

func (o *origin) config(scheme string) Config {
	return Config{Upstream: strings.Replace(o.URL, "http", scheme, 1)}
}

func hello(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "hello") }

const get = "GET / HTTP/1.1\r\nHost: shop\r\n\r\n"

// eachVersion runs a test for each pairing of the caller's HTTP version and the upstream's.
func eachVersion(t *testing.T, test func(t *testing.T, http2 bool, scheme string)) {
	for caller, http2 := range map[string]bool{"http": false, "h2c": true} {
		for _, scheme := range []string{"http", "h2c"} {
			t.Run(caller+" to "+scheme, func(t *testing.T) { test(t, http2, scheme) })
		}
	}
}

func fetch(t *testing.T, client *http.Client, url string) (int, string) {
	t.Helper()
	r, err := client.Get(url)
	check(t, err)
	return r.StatusCode, readBody(t, r)
}

// tryFetch returns as much of the body as came.
func tryFetch(client *http.Client, url string) (string, error) {
	r, err := client.Get(url)
	if err != nil {
		return "", err
	}
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	return string(body), err
}

func readBody(t *testing.T, r *http.Response) string {
	t.Helper()
	defer r.Body.Close()
	body, err := io.ReadAll(r.Body)
	check(t, err)
	return string(body)
}

func latency(d time.Duration) Fault { return Fault{Latency: &faultproxy.Latency{Delay: d}} }
func failure(status int) Fault      { return Fault{Error: &faultproxy.Reply{Status: status}} }

func with(f Fault, change func(*Fault)) Fault {
	change(&f)
	return f
}

func at(where faultproxy.Placement, f Fault) Fault { return with(f, func(f *Fault) { f.At = where }) }

func chance(p faultproxy.Probability, f Fault) Fault {
	return with(f, func(f *Fault) { f.Probability = &p })
}

func needsLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got error %v, want one with %q", err, want)
	}
}

func atLeast(t *testing.T, since time.Time, want time.Duration) {
	t.Helper()
	if took := time.Since(since); took < want {
		t.Fatalf("took %v, want at least %v", took, want)
	}
}
