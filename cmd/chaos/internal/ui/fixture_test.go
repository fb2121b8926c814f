package ui_test

import (
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/cmd/chaos/internal/browsertest"
	"github.com/chaos/chaos/cmd/chaos/internal/ui"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
)

const (
	hostile  = `<img src=x onerror=alert(1)>`
	payments = `[data-name=payments] `
)

// words are what the tests' scripts are written in. All of them are about the proxy named payments.
const words = `
	const on = (effect) => document.querySelector("` + payments + `[data-effect=" + effect + "] button")?.ariaChecked === "true"
	const value = (name) => document.querySelector("` + payments + `.switches [name=" + name + "]")?.value
	const figure = (series) => text("` + payments + `[data-series=" + series + "] b")
`

// patient keeps the page from giving up on a change, or ignoring clicks, when a busy machine makes the proxy look silent.
const patient = `
	window.giveUp = new AbortController()
	AbortSignal.timeout = () => giveUp.signal
	addEventListener("DOMContentLoaded", () => document.querySelector("main")?.style.setProperty("pointer-events", "auto"))
`

func TestMain(m *testing.M) { browsertest.Main(m) }

// fixture is a control API with two proxies, and a tab of the browser.
type fixture struct {
	*browsertest.Tab
	url      string
	payments string
	registry control.Registry
}

// subtest runs a test with a fixture of its own.
func subtest(t *testing.T, name string, test func(*fixture)) {
	t.Run(name, func(t *testing.T) { test(newFixture(t)) })
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{Tab: browsertest.Open(t)}
	f.Words = words
	_, err := chromedp.Call(f.Ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: patient})
	f.Must(err)
	t.Cleanup(f.registry.Close)
	upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(10 * time.Millisecond) }))
	t.Cleanup(upstream.Close)
	spec, err := f.registry.Add(control.Spec{Name: "payments", Config: faultproxy.Config{Upstream: upstream.URL}})
	f.Must(err)
	f.payments = "http://" + spec.Config.Listen
	_, err = f.registry.Add(control.Spec{Name: "postgres", Config: faultproxy.Config{Upstream: "tcp://" + upstream.Listener.Addr().String()}})
	f.Must(err)
	return f
}

func (f *fixture) serve(token string, panel ui.Panel) {
	o := control.Options{Addr: "127.0.0.1:0", Token: token}
	ui.Mount(&o, panel)
	server, err := control.Serve(&f.registry, o)
	f.Must(err)
	f.Cleanup(func() { f.Must(server.Close()) })
	f.url = server.URL()
}

// call is the status that a caller of payments gets, or 0.
func (f *fixture) call() int {
	caller := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := caller.Get(f.payments)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

func (f *fixture) startTraffic() {
	var calls sync.WaitGroup
	f.Cleanup(calls.Wait)
	calls.Go(func() {
		for f.Context().Err() == nil {
			calls.Go(func() { f.call() })
			time.Sleep(50 * time.Millisecond)
		}
	})
}
