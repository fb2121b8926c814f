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
func (f *fixture) shop(context.Context) []ui.Target {
	status, state := f.call(), "open"
	if status == http.StatusOK {
		state = "closed"
	}
	page := fmt.Sprintf(`<h1 style="font-family: sans-serif">Payments said %d</h1><script>parent.document.title = "escaped"</script>`, status)
	return []ui.Target{{Name: "shop", HTML: page, Note: "200 in 12ms", Breakers: []ui.Breaker{{Name: "payments", State: state}}}}
}

func TestSwitchesChangeTrafficAndCharts(t *testing.T) {
	f := newFixture(t)
	f.serve("sesame", f.shop)
	f.startTraffic()
	f.Do(chromedp.Navigate(f.url), chromedp.SendKeys(chromedp.CSS("#token"), "wrong\r"))
	f.Await(`text("#connection") === "That token is wrong" && !text("#proxies")`)
	f.Do(chromedp.SendKeys(chromedp.CSS("#token"), "sesame\r"))
	f.Await(`figure("ok") > 0 && text(".breaker .state") === "closed"`)

	f.Click(payments + "[data-effect=latency] button")
	f.Await(`on("latency") && parseFloat(figure("p50")) >= 270 && text(".faults").includes("left")`)

	f.Click(payments + "[data-effect=error] button")
	f.Await(`on("error") && on("latency") && figure("error") > 0 && figure("ok") === "0" && text(".breaker .state") === "open"`)
	f.Await(`document.querySelector("iframe").srcdoc.includes("said 503") && document.title === "chaos"`)
	f.Screenshot("light")

	f.Click(payments + "[data-effect=hang] button")
	f.Await(`on("hang") && on("error") && text(".faults li:last-child .warning").includes("earlier fault")`)
	f.Click(payments + "[data-effect=error] button")
	f.Await(`on("hang") && !on("error") && figure("hung_up") > 0 && figure("open") > 0`)
	f.Click(payments + "[data-effect=hang] button")
	f.Click(payments + "[data-effect=drop] button")
	f.Await(`on("drop") && !on("hang") && figure("dropped") > 0`)
	f.Emulate("screen", "dark")
	f.Screenshot("dark")

	f.Click(payments + "[data-effect=latency] button")
	f.Await(`!on("latency") && on("drop")`)
	f.Click("#clear")
	f.Await(`!on("drop") && figure("ok") > 0 && text(".breaker .state") === "closed"`)

	f.Do(chromedp.EmulateViewport(390, 1400))
	f.Await(`document.documentElement.scrollWidth <= 390`)
	f.Screenshot("narrow")
}

func TestOthersAreShownAndKeptOut(t *testing.T) {
	f := newFixture(t)
	f.serve("", nil)

	// A page from another origin can send a request, but to no effect.
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><script>fetch(%q, {method: "POST", mode: "no-cors", body: '{"fault": {"error": 503}}'})
			.then(() => document.title = "sent")</script>`, f.url+"/v1/proxies/payments/faults")
	}))
	defer other.Close()
	f.Do(chromedp.Navigate(other.URL))
	f.Await(`document.title === "sent"`)

	client, err := control.NewClient(f.url, "", "")
	f.Must(err)
	lease, err := client.Lease(t.Context(), "payments", control.LeaseOptions{Holder: hostile, TTL: time.Minute})
	f.Must(err) // it would be refused if that fault were there
	defer lease.Close()
	f.Must(lease.SetFaults(t.Context(), faultproxy.Fault{Hang: true, Match: &faultproxy.Match{Path: "/" + hostile}}))

	f.Do(chromedp.Navigate(f.url))
	f.Await(fmt.Sprintf(`text(".state") === "Held by " + %q && text(".faults strong").includes("<img") && !document.querySelector("main img")`, hostile))
	f.Await(`document.querySelector("` + payments + `button").matches(":disabled") && document.querySelector("#targets").hidden`)
	f.Await(`!document.querySelector("[data-name=postgres] [data-effect=error]")`)
	f.Await(`performance.getEntriesByType("resource").every((entry) => entry.name.startsWith(location.origin))`)
	f.Screenshot("leased")
}

func TestTheDemoShowsEachStateOnAProjector(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"payments", "postgres"} {
		f.Must(f.registry.Remove(name))
	}
	playground, err := demo.StartPlayground(&f.registry)
	f.Must(err)
	t.Cleanup(playground.Close)
	f.serve("", playground.Panel)
	const fits = `document.documentElement.scrollHeight <= 720 && document.documentElement.scrollWidth <= 1280`
	f.Do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(f.url))
	f.Await(`text(".breaker .state") === "closed" && ` + fits)
	for _, proxy := range []string{payments, "[data-name=recs] "} {
		for _, effect := range []string{"latency", "error"} {
			button := proxy + "[data-effect=" + effect + "] button"
			f.Click(button)
			f.Await(fmt.Sprintf(`document.querySelector(%q).ariaChecked === "true"`, button)) // its row moves what is below
		}
	}
	f.Await(`text(".breaker .state") === "open" && document.querySelectorAll(".faults li").length === 4 && ` + fits)
	f.Screenshot("open")
	f.Click("#clear")
	f.Await(`text(".breaker .state") === "closed" && document.querySelector(".strip [data-state=half-open]")`)
	f.Screenshot("mended")
}
