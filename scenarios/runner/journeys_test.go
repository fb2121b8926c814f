package runner_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner"
)

const buy = `
target: TARGET
traffic:
  buy:
    rate: 20/s
    steps:
      - {request: GET /login, capture: {csrf: {input: csrf}}}
      - {name: login, request: POST /login, form: {user: "ann & bob", csrf: "${var.csrf}", tag: [a, b]}, capture: {next: {header: Location}}}
      - {name: cart, request: "GET ${var.next}", capture: {cart: $.id, part: {json: $.self, regexp: '/carts/(\d+)'}}}
      - name: checkout
        request: POST /carts/${var.part}/checkout
        json:
          cart: ${var.cart}
          note: "cart ${var.cart}"
`

// shop refuses every request that mixes up two visitors.
type shop struct {
	visitors atomic.Int32
	// loginStatus replaces the answer to a login, unless it is 0.
	loginStatus atomic.Int32
}

func (s *shop) serve(w http.ResponseWriter, r *http.Request) {
	visit := ""
	if cookie, err := r.Cookie("visit"); err == nil {
		visit = cookie.Value
	}
	switch route := r.Method + " " + r.URL.Path; {
	case route == "GET /login" && visit == "":
		visit = fmt.Sprint(s.visitors.Add(1))
		http.SetCookie(w, &http.Cookie{Name: "visit", Value: visit})
		fmt.Fprintf(w, `<form><input value="nonce+&amp;%s" name=csrf></form>`, visit)
	case route == "POST /login" && s.loginStatus.Load() != 0:
		w.WriteHeader(int(s.loginStatus.Load()))
	case route == "POST /login" && r.FormValue("user") == "ann & bob" && r.FormValue("csrf") == "nonce+&"+visit && len(r.Form["tag"]) == 2:
		http.Redirect(w, r, "/cart", http.StatusSeeOther)
	case route == "GET /cart":
		fmt.Fprintf(w, `{"was": "/carts/0", "id": %s, "self": "/carts/%[1]s"}`, visit)
	case route == "POST /carts/"+visit+"/checkout" && readAll(r) == fmt.Sprintf(`{"cart":%s,"note":"cart %[1]s"}`, visit):
		w.WriteHeader(http.StatusCreated)
	default:
		w.WriteHeader(http.StatusBadRequest)
	}
}

func readAll(r *http.Request) string {
	body, _ := io.ReadAll(r.Body)
	return string(body)
}

// journeysIn returns the steps and statuses of each journey, as one line.
func journeysIn(h *history.History) map[int]string {
	journeys := map[int]string{}
	for _, r := range h.AllRequests().From(0) {
		journeys[r.Journey] += fmt.Sprint(r.Traffic, "=", r.Response.Status, " ")
	}
	return journeys
}

const wholeJourney = "buy.1=200 buy.login=303 buy.cart=200 buy.checkout=201 "

func TestEachVisitorHasItsOwnCookiesAndCaptures(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, buy, serve(t, new(shop).serve)))
	var visitors sync.WaitGroup
	for range 10 {
		visitors.Go(func() { session.Send(t.Context(), "buy") })
	}
	visitors.Wait()
	journeys := journeysIn(session.Close())
	for _, got := range journeys {
		if got != wholeJourney || len(journeys) != 10 {
			t.Errorf("one of %d journeys went %s", len(journeys), got)
		}
	}
}

func TestAStepThatFailsEndsItsJourney(t *testing.T) {
	t.Parallel()
	var s shop
	session := start(t, load(t, buy, serve(t, s.serve)))
	for status, uncaptured := range map[int]string{503: "", 401: "", 200: "next could not be captured: the answer has no header Location"} {
		s.loginStatus.Store(int32(status))
		last := session.Send(t.Context(), "buy")
		if last.Traffic != "buy.login" || last.Response.Status != status || last.Response.Uncaptured != uncaptured {
			t.Errorf("after %d it ended at %s with %+v", status, last.Traffic, last.Response)
		}
	}
}

func TestACapturedAddressLeadsOnlyToTheJourneysOwnHosts(t *testing.T) {
	t.Parallel()
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the other server was asked") })
	session := start(t, load(t, `traffic: {go: {steps: [{request: TARGET, capture: {next: {header: Location}}}, {request: "GET ${var.next}"}]}}`,
		serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, elsewhere, http.StatusFound) })))
	if last := session.Send(t.Context(), "go"); !strings.Contains(last.Response.Error, "which no step of the journey names") {
		t.Errorf("got %+v", last.Response)
	}
}

func TestOnlyStepIsReachedWhileTheStepsBeforeItFail(t *testing.T) {
	t.Parallel()
	h := runner.Run(t.Context(), load(t, strings.Replace(buy, "target: TARGET", `
proxies: {front: {upstream: TARGET}}
target: ${proxy.front.url}
phases:
  - for: 1s
  - {for: 500ms, only_step: buy.checkout, faults: [{error: 503, match: {path: /login}, optional: true}]}
  - for: 500ms`, 1), serve(t, new(shop).serve)), runner.Options{})
	wantEnding(t, h, history.Completed)
	var checkouts, loginsAfter int
	for _, r := range h.AllRequests().From(0) {
		switch faulted := h.Phases[1]; {
		case r.Traffic == "buy.checkout" && r.Response.Status == http.StatusCreated && faulted.Start <= r.Due && r.Due < faulted.End:
			checkouts++
		case r.Traffic == "buy.1" && r.Due > faulted.End:
			loginsAfter++
		}
	}
	if checkouts < 8 || loginsAfter < 8 {
		t.Errorf("%d checkouts under the fault and %d new journeys after it, want about 10 of each", checkouts, loginsAfter)
	}
}

func TestOnlyStepSaysWhyNoVisitorGetsThere(t *testing.T) {
	t.Parallel()
	var s shop
	s.loginStatus.Store(http.StatusUnauthorized)
	h := runner.Run(t.Context(), load(t, buy+"phases: [{for: 1m, only_step: buy.checkout}]", serve(t, s.serve)), runner.Options{})
	wantEnding(t, h, history.BaselineBroken, "a journey did not come to buy.checkout: buy.login was answered 401")
}

func TestAStreamIsAnsweredByItsEvents(t *testing.T) {
	t.Parallel()
	session := start(t, load(t, `
target: TARGET
traffic:
  two: {request: GET /open, stream: {events: 2}}
  three: {request: GET /open, stream: 3, timeout: 300ms}
  ended: {request: GET /ends, stream: 3}
  unmarked: {request: GET /open, timeout: 300ms}
`, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, ": alive\n\nretry: 5\n\ndata: one\ndata: more\n\nevent: x\r\ndata: two\r\n\r\n")
		w.(http.Flusher).Flush()
		if r.URL.Path == "/open" {
			<-r.Context().Done()
		}
	})))
	var outcomes []history.Outcome
	for _, c := range [][2]string{{"two", "data: two"}, {"three", "no whole answer"}, {"ended", "after 2 of 3 events"}, {"unmarked", "`stream: {events: N}`"}} {
		r := session.Send(t.Context(), c[0])
		outcomes = append(outcomes, r.Outcome)
		if got := r.Response.Whole().Body + r.Response.Error; !strings.Contains(got, c[1]) {
			t.Errorf("%s got %q", c[0], got)
		}
	}
	if !slices.Equal(outcomes, []history.Outcome{history.Answered, history.TimedOut, history.Failed, history.TimedOut}) {
		t.Errorf("got %v", outcomes)
	}
}
