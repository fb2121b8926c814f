package resilience_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/chaos/chaos/faultproxy/ports/porttest"
	"github.com/chaos/chaos/resilience"
)

// An upstream is a real server that counts its connections and requests.
type upstream struct {
	*httptest.Server
	conns, requests atomic.Int64
}

func newUpstream(t *testing.T, handle func(n int64, w http.ResponseWriter, r *http.Request)) *upstream {
	u := &upstream{Server: &httptest.Server{Listener: porttest.Listen(t), Config: &http.Server{}}}
	u.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(u.requests.Add(1), w, r) })
	u.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			u.conns.Add(1)
		}
	}
	t.Cleanup(u.Close)
	return u
}

func serve(t *testing.T, handle func(n int64, w http.ResponseWriter, r *http.Request)) *upstream {
	u := newUpstream(t, handle)
	u.Start()
	return u
}

func (u *upstream) client(cfg resilience.Config) *http.Client {
	return &http.Client{Transport: resilience.New(cfg).Transport(u.Client().Transport)}
}

func refuse(_ int64, w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "try later", http.StatusServiceUnavailable)
}

func greet(_ int64, w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "hello ", r.URL) }

// text reads a response to its end, as "status body".
func text(resp *http.Response, err error) string {
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprint(resp.StatusCode, " ", strings.TrimSpace(string(body)))
}

var quickRetry = &resilience.RetryConfig{BaseDelay: time.Microsecond}

func TestARetrySendsTheWholeBodyAndKeyOnTheSameConnection(t *testing.T) {
	payload := strings.Repeat("x", 100_000)
	u := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); string(body) != payload || r.Header.Get("Idempotency-Key") != "k" {
			t.Errorf("attempt %d had %d bytes and headers %v", n, len(body), r.Header)
		}
		if n < 3 {
			http.Error(w, strings.Repeat("try later ", 100), http.StatusServiceUnavailable)
		}
	})
	req, err := http.NewRequest(http.MethodPost, u.URL, strings.NewReader(payload))
	is(t, err, nil)
	req.Header.Set("Idempotency-Key", "k")
	// The pause gives a loaded machine time to drain the discarded responses.
	slowRetry := &resilience.RetryConfig{BaseDelay: 100 * time.Millisecond, Jitter: resilience.NoJitter}
	equal(t, "answer", text(u.client(resilience.Config{Retry: slowRetry}).Do(req)), "200 ")
	equal(t, "requests", u.requests.Load(), 3)
	equal(t, "connections", u.conns.Load(), 1)
	equal(t, "headers on the caller's request", len(req.Header), 1)
}

func TestWhichRequestsAreRetried(t *testing.T) {
	for _, c := range []struct {
		method string
		body   io.Reader
		want   int64
	}{
		{http.MethodGet, nil, 3},
		{http.MethodDelete, nil, 3},
		{http.MethodPut, strings.NewReader("x"), 3},
		{http.MethodPut, io.MultiReader(strings.NewReader("cannot be read twice")), 1},
		{http.MethodPost, nil, 1},
		{http.MethodPatch, strings.NewReader("x"), 1},
	} {
		u := serve(t, refuse)
		req, err := http.NewRequest(c.method, u.URL, c.body)
		is(t, err, nil)
		equal(t, "the last answer", text(u.client(resilience.Config{Retry: quickRetry}).Do(req)), "503 try later")
		equal(t, c.method+" requests", u.requests.Load(), c.want)
	}
}

func TestBrokenConnectionsAndStreamsAreRetried(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		u := newUpstream(t, func(n int64, w http.ResponseWriter, r *http.Request) {
			if n == 1 {
				panic(http.ErrAbortHandler)
			}
			greet(n, w, r)
		})
		u.EnableHTTP2 = http2
		u.StartTLS()
		equal(t, "answer", text(u.client(resilience.Config{Retry: quickRetry}).Get(u.URL)), "200 hello /")
	}
}

func TestAStalledErrorBodyDoesNotHoldUpTheRetry(t *testing.T) {
	u := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		if n == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	})
	equal(t, "answer", text(u.client(resilience.Config{Timeout: resilience.NoTimeout, Retry: quickRetry}).Get(u.URL)), "200 ")
}

func TestALateBodyIsReadableAndKeepsItsSlot(t *testing.T) {
	for _, hedge := range []*resilience.HedgeConfig{nil, {Delay: time.Hour}} {
		release := make(chan struct{})
		u := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
			w.(http.Flusher).Flush()
			<-release
			greet(n, w, r)
		})
		client := u.client(resilience.Config{Timeout: time.Hour, Hedge: hedge, Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: 1}})
		resp, err := client.Get(u.URL)
		_, second := client.Get(u.URL)
		close(release)
		equal(t, "answer", text(resp, err), "200 hello /")
		is(t, second, resilience.ErrBulkheadFull)
		equal(t, "the next answer", text(client.Get(u.URL)), "200 hello /")
	}
}

func TestACutBodyCountsAgainstTheDependency(t *testing.T) {
	u := serve(t, func(_ int64, w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "10") })
	client := u.client(resilience.Config{Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 1}})
	equal(t, "answer", text(client.Get(u.URL)), "unexpected EOF")
	_, err := client.Get(u.URL)
	is(t, err, resilience.ErrBreakerOpen)
}

func TestATimeoutLooksLikeOneToNetHTTP(t *testing.T) {
	u := serve(t, func(_ int64, _ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	_, err := u.client(resilience.Config{Name: "pay", Timeout: 20 * time.Millisecond, Retry: quickRetry}).Get(u.URL)
	is(t, err, context.DeadlineExceeded)
	equal(t, "os.IsTimeout", os.IsTimeout(err), true)
}

type closeRecorder struct {
	io.Reader
	closed bool
}

func (c *closeRecorder) Close() error {
	c.closed = true
	return nil
}

func TestARefusedRequestsBodyIsClosed(t *testing.T) {
	p := withBreaker(resilience.BreakerConfig{ConsecutiveFailures: 1})
	fail(t, p, 1)
	u, body := serve(t, greet), &closeRecorder{Reader: strings.NewReader("x")}
	_, err := (&http.Client{Transport: p.Transport(nil)}).Post(u.URL, "text/plain", body)
	is(t, err, resilience.ErrBreakerOpen)
	equal(t, "closed", body.closed, true)
}

func TestABadRequestIsNotTheDependencysFault(t *testing.T) {
	u := serve(t, func(_ int64, _ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) })
	client := u.client(resilience.Config{Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 1}})
	_, err := client.Post(u.URL, "text/plain", iotest.ErrReader(io.ErrUnexpectedEOF))
	is(t, err, io.ErrUnexpectedEOF)
	_, err = client.Post(u.URL, "line\nbreak", nil)
	equal(t, "refused the header", err != nil, true)
	equal(t, "afterwards", text(client.Get(u.URL)), "200 ")

	u.Close()
	text(client.Get(u.URL))
	_, err = client.Get(u.URL)
	is(t, err, resilience.ErrBreakerOpen)
}

func TestAnUpgradedConnectionStaysWritable(t *testing.T) {
	u := serve(t, func(_ int64, w http.ResponseWriter, _ *http.Request) {
		conn, buffered, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		fmt.Fprint(conn, "HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n")
		line, _ := buffered.ReadString('\n')
		fmt.Fprint(conn, line)
	})
	resp, err := u.client(resilience.Config{}).Get(u.URL)
	is(t, err, nil)
	fmt.Fprintln(resp.Body.(io.Writer), "ping")
	equal(t, "echo", text(resp, nil), "101 ping")
}

func TestFailoverRewritesTheHostButNotARedirectElsewhere(t *testing.T) {
	down, elsewhere := serve(t, refuse), serve(t, greet)
	up := serve(t, func(_ int64, w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved":
			http.Redirect(w, r, "/here", http.StatusFound)
		case "/away":
			http.Redirect(w, r, elsewhere.URL+"/there", http.StatusFound)
		default:
			fmt.Fprint(w, r.Host, r.URL)
		}
	})
	client := up.client(resilience.Config{Retry: quickRetry, Failover: &resilience.FailoverConfig{Endpoints: []string{down.URL, up.URL + "/"}}})
	host := up.Listener.Addr().String()
	equal(t, "answer", text(client.Get(down.URL+"/a?b=c")), "200 "+host+"/a?b=c")
	equal(t, "relative redirect", text(client.Get(down.URL+"/moved")), "200 "+host+"/here")
	equal(t, "redirect elsewhere", text(client.Get(down.URL+"/away")), "200 hello /there")
}

func TestHTTPCheckWantsA2xx(t *testing.T) {
	down, up := serve(t, refuse), serve(t, greet)
	check := resilience.HTTPCheck(up.Client(), "/healthz")
	is(t, check(t.Context(), up.URL), nil)
	equal(t, "error", fmt.Sprint(check(t.Context(), down.URL)), "health check answered 503 Service Unavailable")
}

func TestAGroupsTransportKeepsHostsApart(t *testing.T) {
	down, up := serve(t, refuse), serve(t, greet)
	group := resilience.NewGroup(resilience.Config{Breaker: &resilience.BreakerConfig{ConsecutiveFailures: 1}}, 0)
	client := &http.Client{Transport: group.Transport(nil, nil)}
	defer client.CloseIdleConnections()
	equal(t, "first", text(client.Get(down.URL)), "503 try later")
	_, err := client.Get(down.URL)
	is(t, err, resilience.ErrBreakerOpen)
	equal(t, "the other host", text(client.Get(up.URL)), "200 hello /")
}

func TestEveryPartTogetherGivesAllSlotsBack(t *testing.T) {
	u := serve(t, func(n int64, w http.ResponseWriter, r *http.Request) {
		switch n % 5 {
		case 0:
			refuse(n, w, r)
		case 1:
			<-r.Context().Done()
		case 2:
			panic(http.ErrAbortHandler)
		default:
			greet(n, w, r)
		}
	})
	const slots = 4
	p := resilience.New(resilience.Config{
		Timeout: 50 * time.Millisecond, Retry: quickRetry,
		Hedge:    &resilience.HedgeConfig{Delay: time.Millisecond, MaxHedges: 2},
		Breaker:  &resilience.BreakerConfig{Cooldown: time.Millisecond},
		Bulkhead: &resilience.BulkheadConfig{MaxConcurrent: slots, MaxQueue: 64, MaxWait: time.Minute},
		Failover: &resilience.FailoverConfig{Endpoints: []string{u.URL}},
	})
	client := &http.Client{Transport: p.Transport(u.Client().Transport)}
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			for range 20 {
				text(client.Get(u.URL))
			}
		})
	}
	callers.Wait()
	// Cancelled hedges end in the background.
	for end := time.Now().Add(10 * time.Second); p.Status().InFlight > 0 && time.Now().Before(end); {
		time.Sleep(time.Millisecond)
	}
	equal(t, "slots still taken", p.Status().InFlight, 0)
}
