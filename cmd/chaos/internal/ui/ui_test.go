package ui

import (
	"context"
	"fmt"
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

func newStage(t *testing.T) *stage {
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "true" {
		t.Skip("skipped: chromium is not on PATH")
	}
	s := &stage{T: t}
	s.must(err)
	t.Cleanup(s.registry.Close)
	upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(10 * time.Millisecond) }))
	t.Cleanup(upstream.Close)
	spec, err := s.registry.Add(control.Spec{Name: "payments", Config: faultproxy.Config{Upstream: upstream.URL}})
	s.must(err)
	s.payments = "http://" + spec.Config.Listen
	_, err = s.registry.Add(control.Spec{Name: "postgres", Config: faultproxy.Config{Upstream: "tcp://" + upstream.Listener.Addr().String()}})
	s.must(err)

	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1440, 960), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(cancel)
	s.ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return s
}

func (s *stage) serve(token string, panel Panel) {
	o := control.Options{Addr: "127.0.0.1:0", Token: token}
	Mount(&o, panel)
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

// await waits for a condition, in which text(selector) and on(effect) can be used.
func (s *stage) await(condition string) {
	s.Helper()
	script := `{
		const text = (selector) => document.querySelector(selector)?.textContent ?? ""
		const on = (effect) => document.querySelector("` + payments + `[data-effect=" + effect + "] button").ariaChecked === "true"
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

// shop stands for a target whose page and breaker follow payments.
func (s *stage) shop(context.Context) []Target {
	status, state := s.call(), "open"
	if status == http.StatusOK {
		state = "closed"
	}
	page := fmt.Sprintf(`<h1 style="font-family: sans-serif">Payments said %d</h1><script>parent.document.title = "escaped"</script>`, status)
	return []Target{{Name: "shop", HTML: page, Note: "200 in 12ms", Breakers: []Breaker{{"payments", state}}}}
}

func TestSwitchesChangeTrafficAndCharts(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.serve("sesame", s.shop)
	s.startTraffic()
	s.do(chromedp.Navigate(s.url), chromedp.SendKeys(chromedp.CSS("#token"), "wrong\r"))
	s.await(`text("#connection") === "That token is wrong" && !text("#proxies")`)
	s.do(chromedp.SendKeys(chromedp.CSS("#token"), "sesame\r"))
	s.await(`figure("ok") > 0 && text(".breaker .state") === "closed"`)

	s.click(payments + "[data-effect=latency] button")
	s.await(`on("latency") && parseFloat(figure("p50")) >= 270 && text(".faults").includes("left")`)

	s.click(payments + "[data-effect=error] button")
	s.await(`on("error") && on("latency") && figure("error") > 0 && figure("ok") === "0" && text(".breaker .state") === "open"`)
	s.await(`document.querySelector("iframe").srcdoc.includes("said 503") && document.title === "chaos"`)
	s.screenshot("light", "light")

	s.click(payments + "[data-effect=hang] button")
	s.await(`on("hang") && !on("error") && figure("hung_up") > 0 && figure("open") > 0`)
	s.click(payments + "[data-effect=drop] button")
	s.await(`on("drop") && !on("hang") && figure("dropped") > 0`)
	s.screenshot("dark", "dark")

	s.click(payments + "[data-effect=latency] button")
	s.await(`!on("latency") && on("drop")`)
	s.click("#clear")
	s.await(`!on("drop") && figure("ok") > 0 && text(".breaker .state") === "closed"`)

	s.do(chromedp.EmulateViewport(390, 1400))
	s.await(`document.documentElement.scrollWidth <= 390`)
	s.screenshot("narrow", "light")
}

func TestOthersAreShownAndKeptOut(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	s.serve("", nil)

	// A page from another origin can send a request, but to no effect.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><script>fetch(%q, {method: "POST", mode: "no-cors", body: '{"fault": {"error": 503}}'})
			.then(() => document.title = "sent")</script>`, s.url+"/v1/proxies/payments/faults")
	}))
	defer other.Close()
	s.do(chromedp.Navigate(other.URL))
	s.await(`document.title === "sent"`)

	client, err := control.NewClient(s.url, "", "")
	s.must(err)
	lease, err := client.Lease(t.Context(), "payments", control.LeaseOptions{Holder: hostile, TTL: time.Minute})
	s.must(err) // it would be refused if that fault were there
	defer lease.Close()
	s.must(lease.SetFaults(t.Context(), faultproxy.Fault{Hang: true, Match: &faultproxy.Match{Path: "/" + hostile}}))

	s.do(chromedp.Navigate(s.url))
	s.await(fmt.Sprintf(`text(".state") === "Held by " + %q && text(".faults strong").includes("<img") && !document.querySelector("main img")`, hostile))
	s.await(`document.querySelector("` + payments + `button").disabled && document.querySelector("#targets").hidden`)
	s.await(`document.querySelector("[data-name=postgres] [data-effect=error]").hidden`)
	s.await(`performance.getEntriesByType("resource").every((entry) => entry.name.startsWith(location.origin))`)
	s.screenshot("leased", "light")
}
