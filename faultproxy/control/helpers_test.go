package control

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/chaos/chaos/faultproxy"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	unavailable = faultproxy.Fault{Error: &faultproxy.Reply{Status: http.StatusServiceUnavailable}}
	caller      = &http.Client{Transport: &http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: time.Minute}, Timeout: time.Minute}
)

// rig is a server with one stubbed proxy, called pay.
type rig struct {
	*testing.T
	registry *Registry
	server   *Server
	client   *Client
	pay      string
}

func newRig(t *testing.T, o Options) *rig {
	t.Helper()
	r := &rig{T: t, registry: &Registry{}}
	t.Cleanup(r.registry.Close)
	spec, err := r.registry.Add(Spec{Name: "pay", Config: faultproxy.Config{Stub: []faultproxy.Stub{{Status: http.StatusOK}}}})
	r.must(err)
	r.pay, o.Addr = "http://"+spec.Config.Listen, "127.0.0.1:0"
	r.server, err = Serve(r.registry, o)
	r.must(err)
	t.Cleanup(func() { r.must(r.server.Close()) })
	r.client, err = NewClient(r.server.URL(), o.Token, "")
	r.must(err)
	t.Cleanup(r.client.Close)
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// send takes headers as "Name: value".
func (r *rig) send(method, url, body string, headers ...string) (status int, answer string) {
	r.Helper()
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	r.must(err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	response, err := caller.Do(request)
	r.must(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	r.must(err)
	return response.StatusCode, string(data)
}

func (r *rig) call(path string, headers ...string) int {
	r.Helper()
	status, _ := r.send(http.MethodGet, r.pay+path, "", headers...)
	return status
}

func (r *rig) wantCall(want int, headers ...string) {
	r.Helper()
	if got := r.call("/", headers...); got != want {
		r.Fatalf("a call with %v got %d, want %d", headers, got, want)
	}
}

func (r *rig) awaitCall(want int) {
	r.Helper()
	for deadline := time.Now().Add(30 * time.Second); r.call("/") != want; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.Fatalf("calls never got %d", want)
		}
	}
}

// api requires a status, and an answer that holds text.
func (r *rig) api(route, body string, status int, text string, headers ...string) string {
	r.Helper()
	method, path, _ := strings.Cut(route, " ")
	got, answer := r.send(method, r.server.URL()+path, body, headers...)
	if got != status || !strings.Contains(answer, text) {
		r.Errorf("%s %.80s %v: %d %.300s; want %d with %q", route, body, headers, got, answer, status, text)
	}
	return answer
}

func (r *rig) lease(o LeaseOptions) *Lease {
	r.Helper()
	o.Holder = "run one"
	lease, err := r.client.Lease(r.Context(), "pay", o)
	r.must(err)
	r.Cleanup(func() { _ = lease.Close() }) // some tests stop the server first
	return lease
}
