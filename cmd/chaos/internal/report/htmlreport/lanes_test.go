package htmlreport

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/historytest"
)

// withProxies puts so many healthy proxies, with a call each, before those that a history has.
func withProxies(h *history.History, n int) *history.History {
	for i := range n {
		head := &history.Head{Proxy: fmt.Sprint("other", i), Method: http.MethodGet, Path: "/"}
		h.Proxies = slices.Insert(h.Proxies, i, history.Proxy{Name: head.Proxy})
		h.Calls = append(h.Calls, history.Call{Head: head, Start: h.End - 2, End: h.End - 1, Outcome: history.CallAnswered, Status: http.StatusOK})
	}
	return h
}

func TestTheHeldLaneShowsAShortPeak(t *testing.T) {
	h := historytest.Outage(100)
	held := h.Calls[20]
	h.Calls = nil
	for i := range time.Duration(64) {
		// All are held for a millisecond only, far from any cell's edge.
		held.Start, held.End = 2010*time.Millisecond+i*time.Millisecond, 2074*time.Millisecond+i*time.Millisecond
		held.Trouble = &history.Trouble{Faults: []int{1}, Holds: []history.Hold{{Span: held.Life()}}}
		h.Calls = append(h.Calls, held)
	}
	page := openJudged(t, h, "outage")
	page.Expect(`text(".held title")`, "up to 64 held by a fault at once")
	page.Expect(`texts(".timeline .tick").split("|").includes("64")`, "true")
}

func TestEachInstanceOfAnAlertHasALane(t *testing.T) {
	h := historytest.Outage(100)
	sighting := func(at time.Duration, instance string, state history.AlertState) history.Alert {
		alert := h.Alerts[0]
		alert.At, alert.State, alert.Labels = at*time.Second, state, map[string]string{"alertname": alert.Name, "instance": instance}
		return alert
	}
	h.Alerts = []history.Alert{sighting(3, "a", history.AlertFiring), sighting(4, "b", history.AlertFiring), sighting(7, "a", history.AlertResolved)}
	page := openJudged(t, h, "recovery", &assert.AlertResolves{Alerts: assert.Alerts{Name: "PaymentsDown"}})
	page.Expect(`texts(".timeline .note")`, "PaymentsDown (instance=a) delivered to oncall|PaymentsDown (instance=b) delivered to oncall")
	page.Expect(`text("#run1-check1 .badge") + texts("#run1-check1 .records td:nth-child(2)")`, "✗ failPaymentsDown (instance=b) delivered to oncall")
	// The ring is on the instance that still fires.
	page.Expect(`all(".alert-line").map((line) => Math.abs(line.getBBox().y - document.querySelector(".ring").getBBox().y - 7) < 2)`, "false,true")
	page.Screenshot("alerts")
}

func TestAFaultedProxyIsAlwaysDrawn(t *testing.T) {
	page := openJudged(t, withProxies(historytest.Outage(100), 12), "outage")
	page.Expect(`texts(".timeline .lane").includes("|other10|payments") && all(".timeline .faulted").length`, "1")
	page.Expect(`text(".timeline .note")`, "Without a fault, and not drawn: other11")
}

func TestAFallbackLooksUnlikeARealAnswer(t *testing.T) {
	h := historytest.Outage(100)
	for i := 20; i < 40; i++ {
		h.Requests[i].Response = h.Requests[0].Response // the usual words, although its call failed
		h.Requests[i+20].Response = &history.Response{Status: http.StatusOK, Body: "queued"}
	}
	page := openJudged(t, h, "outage")
	page.Expect(`texts(".timeline .ok title, .timeline .fell-back title")`, "60 requests|40 requests")
	page.Expect(`new Set([".ok", ".fell-back"].map((s) => getComputedStyle(document.querySelector(s)).stroke)).size`, "2")
}

func TestCallsThatWentBadlyWithoutAFault(t *testing.T) {
	h := historytest.Outage(100)
	h.Calls[70].Status, h.Calls[80].Status = http.StatusTooManyRequests, http.StatusNotFound
	h.Calls[90].Outcome, h.Calls[90].Status = history.CallerLeft, 0
	page := openJudged(t, h, "outage")
	page.Expect(`[".broken", ".given-up"].map((s) => document.querySelector(".timeline " + s).getAttribute("d").split("M").length - 1)`, "1,1")
}
