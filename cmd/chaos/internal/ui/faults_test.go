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
	"time"

	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// open adds faults to payments as the command line would, and opens the page.
func (s *stage) open(faults ...string) {
	s.serve("", nil)
	for _, fault := range faults {
		answer, err := http.Post(s.url+"/v1/proxies/payments/faults", "application/json", strings.NewReader(`{"for": "1h", "fault": `+fault+`}`))
		s.must(err)
		answer.Body.Close()
		if answer.StatusCode != http.StatusCreated {
			s.Fatalf("%s was answered %s", fault, answer.Status)
		}
	}
	s.visit(s.url)
}

func (s *stage) visit(address string) {
	s.do(chromedp.Navigate(address))
	s.await(`text("#connection") === "Live"`)
}

func (s *stage) run(script string) {
	s.Helper()
	_, err := chromedp.Run(s.ctx, chromedp.Evaluate[bool]("{"+script+"; true}"))
	s.must(err)
}

// enter types over the text of an input.
func (s *stage) enter(selector, text string) {
	s.Helper()
	s.run(fmt.Sprintf(`const input = document.querySelector(%q); input.focus(); input.select()`, selector))
	s.do(chromedp.KeyEvent("\b" + text + "\r"))
}

func (s *stage) choose(selector, value string) {
	s.Helper()
	s.run(fmt.Sprintf(`const menu = document.querySelector(%q); menu.value = %q; menu.dispatchEvent(new Event("change"))`, selector, value))
}

// awaitFaults waits until the proxies have these faults and no other, by the API's word, and the page shows them.
func (s *stage) awaitFaults(want ...string) (faults []control.Fault) {
	s.Helper()
	client, err := control.NewClient(s.url, "", "")
	s.must(err)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		proxies, err := client.Proxies(s.Context())
		s.must(err)
		var got []string
		faults = nil
		for _, proxy := range proxies {
			for _, fault := range proxy.Faults {
				faults, got = append(faults, fault), append(got, fault.Description)
			}
		}
		if slices.Equal(got, want) {
			break
		}
		if time.Now().After(deadline) {
			s.screenshot("failure", "light")
			s.Fatalf("the faults are %q, want %q", got, want)
		}
	}
	shown, err := json.Marshal(strings.Join(want, "|"))
	s.must(err)
	s.await(`[...document.querySelectorAll(".faults strong")].map((e) => e.textContent).join("|") === ` + string(shown))
	return faults
}

func field(effect string) string  { return payments + ".switches [name=" + effect + "]" }
func toggle(effect string) string { return payments + "[data-effect=" + effect + "] button" }

func TestThePageChangesOnlyWhatTheUserChanged(t *testing.T) {
	t.Parallel()
	browser := newBrowser(t)

	scene(browser, t, "a match stays, with its secret", func(s *stage) {
		s.open(`{"error": {"status": 503, "body": "busy"}, "match": {"path": "/pay*", "headers": {"Authorization": "sesame"}}}`)
		s.await(`on("error") && text(".faults code").includes("body: busy") && !text("main").includes("sesame")`)
		s.enter(field("error"), "418")
		s.await(`text(".faults strong").startsWith("error 418 on /pay*") && text(".faults code").includes("body: busy") && /59:|60:/.test(text(".ends"))`)
		s.click(".faults .edit")
		s.screenshot("editing", "light")
		s.enter(".editor [name=path]", "")
		s.await(`!text(".faults code").includes("/pay")`)
		request, err := http.NewRequest(http.MethodGet, s.payments, nil)
		s.must(err)
		request.Header.Set("Authorization", "sesame")
		answer, err := http.DefaultClient.Do(request)
		s.must(err)
		answer.Body.Close()
		if others := s.call(); answer.StatusCode != http.StatusTeapot || others != http.StatusOK {
			s.Errorf("the matching call got %d, and another %d", answer.StatusCode, others)
		}
	})

	scene(browser, t, "typed values outlast a reload", func(s *stage) {
		s.open()
		s.enter(payments+".selectors [name=probability]", "12.5")
		s.enter(payments+".selectors [name=path]", "/pay")
		s.enter(field("latency"), "750")
		s.click(toggle("latency"))
		s.awaitFaults("latency 750ms on /pay (12.5%)")
		s.visit(s.url)
		s.await(`on("latency") && value("latency") === "750ms" && document.querySelector(".editor [name=probability]").value === "12.5%"`)
		s.enter(field("latency"), "40ms, 2s")
		s.awaitFaults("latency p50 40ms p99 2s on /pay (12.5%)")
		s.enter(field("latency"), "soon")
		s.await(`text("#problem").includes("not a duration") && value("latency") === "40ms, 2s"`)
	})

	scene(browser, t, "other faults and effects stay", func(s *stage) {
		s.open(`{"latency": "1s", "error": 500, "first": 2}`, `{"error": 502, "match": {"method": "PUT"}}`, `{"bandwidth": "1KB/s", "seed": 7}`)
		s.await(`text(".faults li:last-child code") === "{bandwidth: 1KB/s, seed: 7}"`)
		s.click(toggle("hang"))
		s.click(toggle("error"))
		s.awaitFaults("latency 1s (first 2)", "error 502 on PUT", "bandwidth 1KB/s", "hang")
		s.await(`on("error") && value("error") === "502"`)
	})

	scene(browser, t, "quick changes make one fault", func(s *stage) {
		s.open()
		s.run(fmt.Sprintf(`const button = document.querySelector(%q), input = document.querySelector(%q)
			button.click(); button.click()
			for (input.value of ["1s", "3s"]) input.dispatchEvent(new Event("change"))`, toggle("latency"), field("latency")))
		s.awaitFaults("latency 3s")
	})

	scene(browser, t, "the lifetime applies to faults in force", func(s *stage) {
		s.open(`{"hang": true}`)
		s.choose("#lifetime", "30s")
		s.await(`/^0:\d\d left/.test(text(".ends"))`)
		s.choose("#lifetime", "0s")
		s.await(`text(".ends") === "until cleared"`)
		s.visit(s.url)
		s.click(toggle("error"))
		for _, fault := range s.awaitFaults("hang", "error 503") {
			if fault.SecondsLeft != 0 {
				s.Errorf("%s ends in %v s", fault.Description, fault.SecondsLeft)
			}
		}
	})

	scene(browser, t, "clearing says what stays", func(s *stage) {
		s.must(s.registry.SetFaults("postgres", "toxiproxy", faultproxy.Fault{Bandwidth: 1000}))
		s.open(`{"hang": true}`)
		s.click("#clear")
		s.await(`!on("hang") && text("#notice").includes("on postgres (a toxic")`)
		s.screenshot("toxics", "light")
		s.must(s.registry.SetFaults("postgres", "toxiproxy"))
		s.await(`document.querySelector("#notice").hidden`)
	})

	scene(browser, t, "a 429 is an error", func(s *stage) {
		s.open(`{"error": 429}`)
		s.startTraffic()
		s.await(`figure("error") > 0 && figure("ok") === "0"`)
	})
}

func TestThePageKeepsInTouch(t *testing.T) {
	t.Parallel()
	browser := newBrowser(t)

	scene(browser, t, "silence is shown, and its end too", func(s *stage) {
		s.serve("", nil)
		behind, err := url.Parse(s.url)
		s.must(err)
		var frozen sync.RWMutex
		relay := httputil.NewSingleHostReverseProxy(behind)
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			frozen.RLock()
			defer frozen.RUnlock()
			relay.ServeHTTP(w, r)
		}))
		defer front.Close()
		s.visit(front.URL)
		// Without any timeout of a request, only the page's watch for silence can tell.
		s.run(`window.giveUp = new AbortController(); AbortSignal.timeout = () => giveUp.signal`)
		func() {
			frozen.Lock()
			defer frozen.Unlock()
			s.run(fmt.Sprintf(`document.querySelector(%q).click()`, toggle("hang")))
			s.await(`text("#connection").startsWith("No answer")`)
			s.run(`giveUp.abort()`)
			s.await(`text("#problem").includes("did not confirm")`)
			s.screenshot("silent", "light")
			s.run(`giveUp = new AbortController()`)
		}()
		s.await(`text("#connection") === "Live" && document.querySelector("#problem").hidden`)
	})

	for _, token := range []string{"50%off", "a%41b", "пароль 密码%"} {
		scene(browser, t, "the token "+token, func(s *stage) {
			s.serve(token, nil)
			s.do(chromedp.Navigate(s.url + "/ui/#token=кл%FFюч"))
			s.await(`text("#connection") === "That token is wrong"`)
			s.run(fmt.Sprintf(`document.querySelector("#token").value = %q; document.querySelector("#login button").click()`, token))
			s.await(`text("#connection") === "Live"`)
			for _, written := range []string{token, url.PathEscape(token)} {
				s.run(`sessionStorage.clear()`)
				s.do(chromedp.Navigate("about:blank"))
				s.visit(s.url + "/ui/#token=" + written)
			}
		})
	}
}

func TestEveryChoiceIsOneThatTheProxyTakes(t *testing.T) {
	t.Parallel()
	browser := newBrowser(t)
	for _, c := range []struct {
		scheme, selector, pattern string
		effects                   []string
	}{
		{"http", "method", "PUT", []string{"error", "drop"}},
		{"tcp", "probability", "50%", []string{"drop"}},
		{"redis", "command", "GET", []string{"error", "drop"}},
	} {
		scene(browser, t, c.scheme, func(s *stage) {
			s.must(s.registry.Remove("payments"))
			upstream, _ := porttest.Reserve(s)
			_, err := s.registry.Add(control.Spec{Name: "payments", Config: faultproxy.Config{Upstream: c.scheme + "://" + upstream}})
			s.must(err)
			s.open()
			for _, effect := range c.effects {
				s.click(toggle(effect))
				s.await(fmt.Sprintf(`on(%q)`, effect))
				choices, err := chromedp.Run(s.ctx, chromedp.Evaluate[[]string](
					fmt.Sprintf(`[...document.querySelectorAll(%q)].map((option) => option.value)`, payments+"[data-effect="+effect+"] option")))
				s.must(err)
				if len(choices) < 3 {
					s.Errorf("%s offers only %q", effect, choices)
				}
				for _, choice := range choices {
					s.choose(field(effect), choice)
					s.await(fmt.Sprintf(`text(".faults li:last-child code").includes(": " + %q)`, choice))
				}
				s.choose(field(effect), choices[0])
				s.await(fmt.Sprintf(`text(".faults li:last-child code").includes(": " + %q)`, choices[0]))
			}
			s.click(".faults .edit")
			s.enter(".editor [name="+c.selector+"]", c.pattern)
			s.await(fmt.Sprintf(`text(".faults strong").includes(%q)`, c.pattern))
			s.screenshot(c.scheme, "dark")
		})
	}
}
