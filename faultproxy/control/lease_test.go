package control

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

type callLog struct {
	mu    sync.Mutex
	calls []faultproxy.Call
}

func (l *callLog) observe(call faultproxy.Call) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.calls = append(l.calls, call)
}

func (l *callLog) at(stage faultproxy.Stage) []faultproxy.Call {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.calls), func(call faultproxy.Call) bool { return call.Stage != stage })
}

func (r *rig) awaitEnd(lease *Lease, why string) {
	r.Helper()
	select {
	case <-lease.Done():
	case <-time.After(30 * time.Second):
	}
	if err := lease.Err(); err == nil || !strings.Contains(err.Error(), why) {
		r.Fatalf("the lease ended with %v, want %q", err, why)
	}
}

func TestALeaseExcludesEveryoneElse(t *testing.T) {
	r := newRig(t, Options{})
	lease := r.lease(LeaseOptions{})
	r.must(lease.SetFaults(t.Context(), unavailable))
	_, second := r.client.Lease(t.Context(), "pay", LeaseOptions{Holder: "run two"})
	_, manual := r.client.AddFault(t.Context(), "pay", unavailable, 0)
	for i, err := range []error{
		second, manual, r.client.ClearFaults(t.Context(), "pay", false), r.registry.SetFaults("pay", "toxics", unavailable), r.registry.Remove("pay"),
	} {
		if !errors.Is(err, ErrBusy) || !strings.Contains(err.Error(), "run one") {
			t.Errorf("attempt %d: %v", i, err)
		}
	}
	r.wantCall(503)
	r.must(lease.Close())
	r.wantCall(200)

	_, err := r.client.AddFault(t.Context(), "pay", unavailable, 0)
	r.must(err)
	if _, err := r.client.Lease(t.Context(), "pay", LeaseOptions{Holder: "run two"}); !errors.Is(err, ErrBusy) {
		t.Errorf("a lease on a proxy with a fault: %v", err)
	}
}

func TestSilentConnectionsLastAsLongAsTheLease(t *testing.T) {
	r := newRig(t, Options{})
	var calls callLog
	lease := r.lease(LeaseOptions{Observer: calls.observe})
	pooled := &http.Client{Transport: &http.Transport{}, Timeout: time.Minute}
	defer pooled.CloseIdleConnections()
	post := func() error {
		response, err := pooled.Post(r.pay, "", strings.NewReader("pay"))
		if err != nil {
			return err
		}
		return response.Body.Close()
	}
	r.must(post())
	r.must(lease.SetFaults(t.Context(), faultproxy.Fault{Drop: faultproxy.Silent}))
	r.must(lease.SetFaults(t.Context()))
	failed := make(chan error)
	go func() { failed <- post() }()
	for len(calls.at(faultproxy.Held)) == 0 {
		select {
		case err := <-failed:
			t.Fatalf("the call was not held, and ended with %v", err)
		case <-time.After(time.Millisecond):
		}
	}
	r.wantCall(200)
	r.must(lease.Close())
	if err := <-failed; err == nil || !strings.Contains(err.Error(), "reset") {
		t.Errorf("the held call ended with %v, want a reset", err)
	}
}

// takeRaw takes a lease with a fault as a holder would that never renews it.
func (r *rig) takeRaw(ttl string) io.ReadCloser {
	response, err := caller.Post(r.server.URL()+"/v1/proxies/pay/leases", "", strings.NewReader(`{"holder": "raw", "ttl": "`+ttl+`"}`))
	r.must(err)
	var first event
	r.must(json.NewDecoder(response.Body).Decode(&first))
	r.api("PUT /v1/proxies/pay/leases/"+first.Lease+"/faults", `[{"error": 503}]`, http.StatusNoContent, "")
	r.wantCall(503)
	return response.Body
}

func TestFaultsLiftWhenTheHolderFallsSilent(t *testing.T) {
	t.Parallel()
	r := newRig(t, Options{})
	stream := r.takeRaw("3s")
	defer stream.Close()
	if rest, err := io.ReadAll(stream); err != nil || !strings.Contains(string(rest), `"end":"its lease expired`) {
		t.Errorf("the stream ended with %s, %v", rest, err)
	}
	r.wantCall(200)
}

func TestFaultsLiftWhenTheHolderDisconnects(t *testing.T) {
	r := newRig(t, Options{})
	r.must(r.takeRaw("1m").Close())
	r.awaitCall(200)
}

// A holder that closes only its sending side can still read the reason.
func TestABrokenStreamIsNotCalledAShutdown(t *testing.T) {
	r := newRig(t, Options{})
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.server.URL(), "http://"))
	r.must(err)
	defer conn.Close()
	const body = `{"holder": "raw", "ttl": "1m"}`
	fmt.Fprintf(conn, "POST /v1/proxies/pay/leases HTTP/1.0\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s", len(body), body)
	r.must(conn.(*net.TCPConn).CloseWrite())
	if answer, err := io.ReadAll(conn); err != nil || !strings.Contains(string(answer), `"end":"its stream of calls broke off"`) {
		t.Errorf("the stream was %s, %v", answer, err)
	}
}

func TestALeaseRenewsItself(t *testing.T) {
	t.Parallel()
	const ttl = 3 * time.Second
	r := newRig(t, Options{})
	lease, began := r.lease(LeaseOptions{TTL: ttl}), time.Now()
	r.must(lease.SetFaults(t.Context(), unavailable))
	for lease.Complete().Sub(began) < ttl && lease.Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
	r.must(lease.Err())
	r.wantCall(503)
}

func TestTheHolderLearnsWhyItsLeaseEnded(t *testing.T) {
	for why, end := range map[string]func(*rig) error{
		"ended by hand": func(r *rig) error { return r.client.ClearFaults(r.Context(), "pay", true) },
		shuttingDown:    func(r *rig) error { return r.server.Close() },
	} {
		r := newRig(t, Options{})
		lease := r.lease(LeaseOptions{TTL: maxTTL})
		r.must(lease.SetFaults(t.Context(), unavailable))
		r.must(end(r))
		r.awaitEnd(lease, why)
		r.awaitCall(200)
		if lease.Flush(t.Context()) == nil || lease.SetFaults(t.Context(), unavailable) == nil {
			t.Error("a lease that is over still works")
		}
	}
}

func TestARefusedFaultKeepsTheLease(t *testing.T) {
	r := newRig(t, Options{})
	lease := r.lease(LeaseOptions{Scope: &faultproxy.Match{Path: "/mine"}})
	if err := lease.SetFaults(t.Context(), faultproxy.Fault{Refuse: true}); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), "scope") {
		t.Errorf("refuse under a scope: %v", err)
	}
	r.must(lease.Flush(t.Context()))
}

func TestScopeSparesOthersAndCallsCarryNoCredentials(t *testing.T) {
	r := newRig(t, Options{})
	var log callLog
	lease := r.lease(LeaseOptions{Observer: log.observe, Scope: &faultproxy.Match{Headers: map[string]string{"X-Team": "mine"}}})
	r.must(lease.SetFaults(t.Context(), unavailable))
	r.wantCall(200, "X-Team: theirs")
	status := r.call("/pay?access%5Ftoken=hunter2&order=7", "X-Team: mine", "Authorization: Bearer hunter2", "Cookie: s=hunter2",
		"X-Api-Key: hunter2", "Referer: http://shop.test/?sig=hunter2", "Idempotency-Key: k1", "X-Request-Id: "+marker+"-1")
	r.must(lease.Flush(t.Context()))

	ended := log.at(faultproxy.Ended)
	if status != 503 || len(ended) != 1 || len(log.at(faultproxy.Began)) != 1 {
		t.Fatalf("status %d; ended calls: %+v", status, ended)
	}
	call := ended[0]
	if strings.Contains(fmt.Sprint(log.calls), "hunter2") || !strings.HasSuffix(call.Path, "&order=7") ||
		call.Header.Get("Idempotency-Key") != "k1" || len(call.Markers) != 1 || len(call.Hits) != 1 {
		t.Errorf("the call is %+v", call)
	}
}

func TestALeaseSeesPooledConnections(t *testing.T) {
	r := newRig(t, Options{})
	spec, err := r.registry.Add(Spec{Name: "db", Config: faultproxy.Config{Upstream: strings.Replace(r.pay, "http", "tcp", 1)}})
	r.must(err)
	conn, err := net.Dial("tcp", spec.Config.Listen)
	r.must(err)
	defer conn.Close()
	fmt.Fprint(conn, "GET / HTTP/1.1\r\nHost: pay\r\n\r\n")
	_, err = conn.Read(make([]byte, 1))
	r.must(err)

	var log callLog
	lease, err := r.client.Lease(t.Context(), "db", LeaseOptions{Holder: "run one", Observer: log.observe})
	r.must(err)
	defer lease.Close()
	r.must(lease.Flush(t.Context()))
	if began := log.at(faultproxy.Began); len(began) != 1 {
		t.Errorf("the open connections are %+v", began)
	}
}

func TestASlowReaderIsCutOffAndTold(t *testing.T) {
	f := &feed{ready: make(chan struct{}, 1)}
	large := faultproxy.Call{Header: faultproxy.Header(strings.Repeat("x", 1<<20))}
	for range 100 {
		f.publish(&large)
	}
	calls, reason := f.take()
	count, _ := f.position()
	if len(calls) != 31 || count != 31 || !strings.Contains(reason, "lost") {
		t.Errorf("%d calls, counted as %d, then %q", len(calls), count, reason)
	}
}

func TestClockOffsetIsCorrected(t *testing.T) {
	const ahead = 3 * time.Hour
	now := time.Now()
	read := func(there, back time.Duration) reading {
		sent := now
		now = now.Add(there + back)
		return reading{renewal{Time: sent.Add(there + ahead)}, sent, now}
	}
	turn := 0
	c, err := synchronize(func() (reading, error) {
		if turn++; turn == 3 {
			return read(time.Millisecond, time.Millisecond), nil
		}
		return read(200*time.Millisecond, time.Millisecond), nil
	})
	call := faultproxy.Call{Start: now.Add(ahead), Holds: []faultproxy.Hold{{Start: now.Add(ahead)}}}
	shiftTimes(&call, c.local)
	if err != nil || !call.Start.Equal(now) || !call.Holds[0].Start.Equal(now) || !call.End.IsZero() {
		t.Errorf("got %+v, %v; want it to start at %v", call, err, now)
	}
	if err := c.verify(read(time.Second, 0)); err != nil {
		t.Errorf("a slow reading: %v", err)
	}
	if c.verify(reading{renewal{Time: now.Add(ahead - time.Second)}, now, now}) == nil {
		t.Error("a clock that lost a second went unnoticed")
	}
	if _, err := synchronize(func() (reading, error) { return read(time.Second, 0), nil }); err == nil {
		t.Error("a proxy a second away was accepted")
	}
}
