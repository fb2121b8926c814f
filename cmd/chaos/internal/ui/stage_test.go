package ui_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/cmd/chaos/internal/ui"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
)

const (
	hostile  = `<img src=x onerror=alert(1)>`
	payments = `[data-name=payments] `
)

// stage is a control API with two proxies, traffic through one of them, and a browser.
type stage struct {
	*testing.T
	ctx      context.Context
	url      string
	payments string
	registry control.Registry
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func newStage(t *testing.T) *stage { return stageIn(newBrowser(t), t) }

// scene runs a subtest with proxies of its own, in a browser that is already open.
func scene(browser context.Context, t *testing.T, name string, play func(*stage)) {
	t.Run(name, func(t *testing.T) { play(stageIn(browser, t)) })
}

func newBrowser(t *testing.T) context.Context {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("skipped: chromium is not on PATH")
	}
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1440, 960), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx
}

func stageIn(browser context.Context, t *testing.T) *stage {
	s := &stage{T: t, ctx: browser}
	t.Cleanup(s.registry.Close)
	upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(10 * time.Millisecond) }))
	t.Cleanup(upstream.Close)
	spec, err := s.registry.Add(control.Spec{Name: "payments", Config: faultproxy.Config{Upstream: upstream.URL}})
	s.must(err)
	s.payments = "http://" + spec.Config.Listen
	_, err = s.registry.Add(control.Spec{Name: "postgres", Config: faultproxy.Config{Upstream: "tcp://" + upstream.Listener.Addr().String()}})
	s.must(err)
	return s
}

func (s *stage) serve(token string, panel ui.Panel) {
	o := control.Options{Addr: "127.0.0.1:0", Token: token}
	ui.Mount(&o, panel)
	server, err := control.Serve(&s.registry, o)
	s.must(err)
	s.Cleanup(func() { s.must(server.Close()) })
	s.url = server.URL()
}

// call is the status that a caller of payments gets, or 0.
func (s *stage) call() int {
	caller := http.Client{Timeout: time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := caller.Get(s.payments)
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

func (s *stage) startTraffic() {
	var calls sync.WaitGroup
	s.Cleanup(calls.Wait)
	calls.Go(func() {
		for s.Context().Err() == nil {
			calls.Go(func() { s.call() })
			time.Sleep(50 * time.Millisecond)
		}
	})
}

func (s *stage) do(steps ...chromedp.Action[chromedp.Void]) {
	s.Helper()
	s.must(chromedp.Do(s.ctx, steps...))
}

func (s *stage) click(selector string) {
	s.Helper()
	s.do(chromedp.Click(chromedp.CSS(selector)))
}

// await waits for a condition, in which text(selector), on(effect), value(effect) and figure(series) can be used.
func (s *stage) await(condition string) {
	s.Helper()
	script := `{
		const text = (selector) => document.querySelector(selector)?.textContent ?? ""
		const on = (effect) => document.querySelector("` + payments + `[data-effect=" + effect + "] button")?.ariaChecked === "true"
		const value = (name) => document.querySelector("` + payments + `.switches [name=" + name + "]")?.value
		const figure = (series) => text("` + payments + `[data-series=" + series + "] b")
		Boolean(` + condition + `)
	}`
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		holds, err := chromedp.Run(s.ctx, chromedp.Evaluate[bool](script))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			s.screenshot("failure", "light")
			s.Fatalf("never true: %s (%v)", condition, err)
		}
	}
}

// screenshot is kept by `go test -artifacts`.
func (s *stage) screenshot(name, scheme string) {
	_, err := chromedp.Call(s.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	s.must(err)
	picture, err := chromedp.Run(s.ctx, chromedp.CaptureScreenshot())
	s.must(err)
	s.must(os.WriteFile(filepath.Join(s.ArtifactDir(), name+".png"), picture, 0o600))
}
