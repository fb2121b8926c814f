package ui_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/cmd/chaos/internal/demo"
	"github.com/chaos/chaos/cmd/chaos/internal/ui"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
)

// shop stands for a target whose page and breaker follow payments.
func (s *stage) shop(context.Context) []ui.Target {
	status, state := s.call(), "open"
	if status == http.StatusOK {
		state = "closed"
	}
	page := fmt.Sprintf(`<h1 style="font-family: sans-serif">Payments said %d</h1><script>parent.document.title = "escaped"</script>`, status)
	return []ui.Target{{Name: "shop", HTML: page, Note: "200 in 12ms", Breakers: []ui.Breaker{{Name: "payments", State: state}}}}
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
	s.await(`on("hang") && on("error") && text(".faults li:last-child .warning").includes("earlier fault")`)
	s.click(payments + "[data-effect=error] button")
	s.await(`on("hang") && !on("error") && figure("hung_up") > 0 && figure("open") > 0`)
	s.click(payments + "[data-effect=hang] button")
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
	s.await(`document.querySelector("` + payments + `button").matches(":disabled") && document.querySelector("#targets").hidden`)
	s.await(`!document.querySelector("[data-name=postgres] [data-effect=error]")`)
	s.await(`performance.getEntriesByType("resource").every((entry) => entry.name.startsWith(location.origin))`)
	s.screenshot("leased", "light")
}

func TestTheDemoShowsEachStateOnAProjector(t *testing.T) {
	t.Parallel()
	s := newStage(t)
	for _, name := range []string{"payments", "postgres"} {
		s.must(s.registry.Remove(name))
	}
	playground, err := demo.StartPlayground(&s.registry)
	s.must(err)
	t.Cleanup(playground.Close)
	s.serve("", playground.Panel)
	const fits = `document.documentElement.scrollHeight <= 720 && document.documentElement.scrollWidth <= 1280`
	s.do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(s.url))
	s.await(`text(".breaker .state") === "closed" && ` + fits)
	for _, proxy := range []string{payments, "[data-name=recs] "} {
		s.click(proxy + "[data-effect=latency] button")
		s.click(proxy + "[data-effect=error] button")
	}
	s.await(`text(".breaker .state") === "open" && document.querySelectorAll(".faults li").length === 4 && ` + fits)
	s.screenshot("open", "light")
	s.click("#clear")
	s.await(`text(".breaker .state") === "closed" && document.querySelector(".strip [data-state=half-open]")`)
	s.screenshot("mended", "light")
}
