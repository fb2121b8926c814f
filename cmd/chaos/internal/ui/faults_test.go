package ui_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/cmd/chaos/internal/browsertest"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// open adds faults to payments as the command line would, and opens the page.
func (f *fixture) open(faults ...string) {
	f.serve("", nil)
	for _, fault := range faults {
		answer, err := http.Post(f.url+"/v1/proxies/payments/faults", "application/json", strings.NewReader(`{"for": "1h", "fault": `+fault+`}`))
		f.Must(err)
		answer.Body.Close()
		if answer.StatusCode != http.StatusCreated {
			f.Fatalf("%s was answered %s", fault, answer.Status)
		}
	}
	f.visit(f.url)
}

func (f *fixture) visit(address string) {
	f.Do(chromedp.Navigate(address))
	f.Await(`text("#connection") === "Live"`)
}

// enter types over the text of an input.
func (f *fixture) enter(selector, text string) {
	f.Helper()
	f.Script(fmt.Sprintf(`const input = document.querySelector(%q); input.focus(); input.select()`, selector))
	f.Do(chromedp.KeyEvent("\b" + text + "\r"))
}

func (f *fixture) choose(selector, value string) {
	f.Helper()
	f.Script(fmt.Sprintf(`const menu = document.querySelector(%q); menu.value = %q; menu.dispatchEvent(new Event("change"))`, selector, value))
}

// awaitFaults waits until the proxies have these faults and no other, by the API's word, and the page shows them.
func (f *fixture) awaitFaults(want ...string) (faults []control.Fault) {
	f.Helper()
	client, err := control.NewClient(f.url, "", "")
	f.Must(err)
	f.Until(fmt.Sprintf("the faults are %q", want), func() bool {
		proxies, err := client.Proxies(f.Context())
		f.Must(err)
		var got []string
		faults = nil
		for _, proxy := range proxies {
			for _, fault := range proxy.Faults {
				faults, got = append(faults, fault), append(got, fault.Description)
			}
		}
		return slices.Equal(got, want)
	})
	shown, err := json.Marshal(strings.Join(want, "|"))
	f.Must(err)
	f.Await(`[...document.querySelectorAll(".faults strong")].map((e) => e.textContent).join("|") === ` + string(shown))
	return faults
}

func field(effect string) string  { return payments + ".switches [name=" + effect + "]" }
func toggle(effect string) string { return payments + "[data-effect=" + effect + "] button" }

func TestThePageChangesOnlyWhatTheUserChanged(t *testing.T) {
	t.Parallel()
	subtest(t, "a match stays, with its secret", func(f *fixture) {
		f.open(`{"error": {"status": 503, "body": "busy"}, "match": {"path": "/pay*", "headers": {"Authorization": "sesame"}}}`)
		f.Await(`on("error") && text(".faults code").includes("body: busy") && !text("main").includes("sesame")`)
		f.enter(field("error"), "418")
		f.Await(`text(".faults strong").startsWith("error 418 on /pay*") && text(".faults code").includes("body: busy") && /59:|60:/.test(text(".ends"))`)
		f.Click(".faults .edit")
		f.Screenshot("editing")
		f.enter(".editor [name=path]", "")
		f.Await(`!text(".faults code").includes("/pay")`)
		request, err := http.NewRequest(http.MethodGet, f.payments, nil)
		f.Must(err)
		request.Header.Set("Authorization", "sesame")
		answer, err := http.DefaultClient.Do(request)
		f.Must(err)
		answer.Body.Close()
		if others := f.call(); answer.StatusCode != http.StatusTeapot || others != http.StatusOK {
			f.Errorf("the matching call got %d, and another %d", answer.StatusCode, others)
		}
	})

	subtest(t, "typed values outlast a reload", func(f *fixture) {
		f.open()
		f.enter(payments+".selectors [name=probability]", "12.5")
		f.enter(payments+".selectors [name=path]", "/pay")
		f.enter(field("latency"), "750")
		f.Click(toggle("latency"))
		f.awaitFaults("latency 750ms on /pay (12.5%)")
		f.visit(f.url)
		f.Await(`on("latency") && value("latency") === "750ms" && document.querySelector(".editor [name=probability]").value === "12.5%"`)
		f.enter(field("latency"), "40ms, 2s")
		f.awaitFaults("latency p50 40ms p99 2s on /pay (12.5%)")
		f.enter(field("latency"), "soon")
		f.Await(`text("#problem").includes("not a duration") && value("latency") === "40ms, 2s"`)
	})

	subtest(t, "other faults and effects stay", func(f *fixture) {
		f.open(`{"latency": "1s", "error": 500, "first": 2}`, `{"error": 502, "match": {"method": "PUT"}}`, `{"bandwidth": "1KB/s", "seed": 7}`)
		f.Await(`text(".faults li:last-child code") === "{bandwidth: 1KB/s, seed: 7}"`)
		f.Click(toggle("hang"))
		f.Click(toggle("error"))
		f.awaitFaults("latency 1s (first 2)", "error 502 on PUT", "bandwidth 1KB/s", "hang")
		f.Await(`on("error") && value("error") === "502"`)
	})

	subtest(t, "quick changes make one fault", func(f *fixture) {
		f.open()
		f.Script(fmt.Sprintf(`const button = document.querySelector(%q), input = document.querySelector(%q)
			button.click(); button.click()
			for (input.value of ["1s", "3s"]) input.dispatchEvent(new Event("change"))`, toggle("latency"), field("latency")))
		f.awaitFaults("latency 3s")
	})

	subtest(t, "the lifetime applies to faults in force", func(f *fixture) {
		f.open(`{"hang": true}`)
		f.choose("#lifetime", "30s")
		f.Await(`/^0:\d\d left/.test(text(".ends"))`)
		f.choose("#lifetime", "0s")
		f.Await(`text(".ends") === "until cleared"`)
		f.visit(f.url)
		f.Click(toggle("error"))
		for _, fault := range f.awaitFaults("hang", "error 503") {
			if fault.SecondsLeft != 0 {
				f.Errorf("%s ends in %v s", fault.Description, fault.SecondsLeft)
			}
		}
	})

	subtest(t, "clearing says what stays", func(f *fixture) {
		f.Must(f.registry.SetFaults("postgres", "toxiproxy", faultproxy.Fault{Bandwidth: 1000}))
		f.open(`{"hang": true}`)
		f.Click("#clear")
		f.Await(`!on("hang") && text("#notice").includes("on postgres (a toxic")`)
		f.Screenshot("toxics")
		f.Must(f.registry.SetFaults("postgres", "toxiproxy"))
		f.Await(`document.querySelector("#notice").hidden`)
	})

	subtest(t, "a 429 is an error", func(f *fixture) {
		f.open(`{"error": 429}`)
		f.startTraffic()
		f.Await(`figure("error") > 0 && figure("ok") === "0"`)
	})
}

func TestThePageKeepsInTouch(t *testing.T) {
	t.Parallel()
	subtest(t, "silence is shown, and its end too", func(f *fixture) {
		f.serve("", nil)
		behind, err := url.Parse(f.url)
		f.Must(err)
		var frozen sync.RWMutex
		relay := httputil.NewSingleHostReverseProxy(behind)
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			frozen.RLock()
			defer frozen.RUnlock()
			relay.ServeHTTP(w, r)
		}))
		defer front.Close()
		f.visit(front.URL)
		// No request times out until giveUp says so, and so only the page's watch for silence can tell.
		func() {
			frozen.Lock()
			defer frozen.Unlock()
			f.Script(fmt.Sprintf(`document.querySelector(%q).click()`, toggle("hang")))
			f.Await(`text("#connection").startsWith("No answer")`)
			f.Script(`giveUp.abort()`)
			f.Await(`text("#problem").includes("did not confirm")`)
			f.Screenshot("silent")
			f.Script(`giveUp = new AbortController()`)
		}()
		f.Await(`text("#connection") === "Live" && document.querySelector("#problem").hidden`)
	})

	for _, token := range []string{"50%off", "a%41b", "пароль 密码%"} {
		subtest(t, "the token "+token, func(f *fixture) {
			f.serve(token, nil)
			f.Do(chromedp.Navigate(f.url + "/ui/#token=кл%FFюч"))
			f.Await(`text("#connection") === "That token is wrong"`)
			f.Script(fmt.Sprintf(`document.querySelector("#token").value = %q; document.querySelector("#login button").click()`, token))
			f.Await(`text("#connection") === "Live"`)
			for _, written := range []string{token, url.PathEscape(token)} {
				f.Script(`sessionStorage.clear()`)
				f.Do(chromedp.Navigate("about:blank"))
				f.visit(f.url + "/ui/#token=" + written)
			}
		})
	}
}

func TestEveryChoiceIsOneThatTheProxyTakes(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		scheme, selector, pattern string
		effects                   []string
	}{
		{"http", "method", "PUT", []string{"error", "drop"}},
		{"tcp", "probability", "50%", []string{"drop"}},
		{"redis", "command", "GET", []string{"error", "drop"}},
		{"postgres", "query", "UPDATE stock*", []string{"slow", "error", "drop"}},
		{"mysql", "transaction", "INSERT*", []string{"slow", "error", "drop"}},
	} {
		subtest(t, c.scheme, func(f *fixture) {
			f.Must(f.registry.Remove("payments"))
			upstream, _ := porttest.Reserve(f)
			_, err := f.registry.Add(control.Spec{Name: "payments", Config: faultproxy.Config{Upstream: c.scheme + "://" + upstream}})
			f.Must(err)
			f.open()
			for _, effect := range c.effects {
				f.Click(toggle(effect))
				f.Await(fmt.Sprintf(`on(%q)`, effect))
				choices := browsertest.Value[[]string](f.Tab,
					fmt.Sprintf(`[...document.querySelectorAll(%q)].map((option) => option.value)`, payments+"[data-effect="+effect+"] option"))
				if len(choices) < 3 {
					f.Errorf("%s offers only %q", effect, choices)
				}
				for _, choice := range choices {
					f.choose(field(effect), choice)
					f.Await(fmt.Sprintf(`text(".faults li:last-child code").includes(": " + %q)`, choice))
				}
				f.choose(field(effect), choices[0])
				f.Await(fmt.Sprintf(`text(".faults li:last-child code").includes(": " + %q)`, choices[0]))
			}
			f.Click(".faults .edit")
			f.enter(".editor [name="+c.selector+"]", c.pattern)
			f.Await(fmt.Sprintf(`text(".faults strong").includes(%q)`, c.pattern))
			f.Emulate("screen", "dark")
			f.Screenshot(c.scheme)
		})
	}
}
