package htmlreport

import (
	"bytes"
	"image"
	"image/jpeg"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/historytest"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

func section(t *testing.T, number int, h *history.History, judged assert.Report) Section {
	t.Helper()
	s, err := NewSection(number, report.Summarize("shop.yaml", h, judged), h)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func write(t *testing.T, sections ...Section) string {
	t.Helper()
	var results []report.Scenario
	for _, s := range sections {
		results = append(results, s.Result)
	}
	var b strings.Builder
	if err := (Page{Report: report.New(results...), Sections: sections}).Write(&b); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func screenshot(t *testing.T) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := jpeg.Encode(&b, image.NewGray(image.Rect(0, 0, 64, 48)), nil); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

// The requests cover the whole plot in every class, with large answers and screenshots: the worst case for size.
func TestACrowdedPageStaysUnder5MB(t *testing.T) {
	h := historytest.Outage(manyRequests)
	random := rand.New(rand.NewPCG(1, 2))
	var answers []*history.Response
	for _, status := range []int{200, 404, 503} {
		answers = append(answers, &history.Response{Status: status, Body: strings.Repeat("<", 1<<16), Screenshot: make([]byte, 200<<10)})
	}
	outcomes := []history.Outcome{history.Answered, history.Answered, history.Answered, history.TimedOut, history.Failed, history.NotSent}
	for i := range h.Requests {
		r := &h.Requests[i]
		r.Outcome, r.Response = outcomes[i%6], answers[i%3]
		r.End = r.Due + time.Duration(1+random.Int64N(50_000<<random.IntN(18)))
	}
	judged := historytest.Judged(h)
	for range 20 {
		judged.Results = append(judged.Results, assert.Result{Verdict: assert.Pass, Evidence: assert.Evidence{Requests: []int{0, 1, 2}}})
	}
	page := write(t, section(t, 0, h, judged))
	if len(page) > 5_000_000 || !strings.Contains(page, `class="timeline"`) {
		t.Errorf("%d bytes, or no timeline", len(page))
	}
	t.Logf("%d bytes", len(page))
}

func TestFailuresGetTheRoomForDetail(t *testing.T) {
	h := historytest.Outage(1000)
	passed := section(t, 0, h, assert.Report{Verdict: assert.Pass})
	var sections []Section
	for range 300 {
		sections = append(sections, passed)
	}
	page := write(t, append(sections, section(t, 1, h, historytest.Judged(h)))...)
	if len(page) > 5_000_000 || !strings.Contains(page, "run2-check3-marks") || !strings.Contains(page, "were left out") {
		t.Errorf("%d bytes, or the wrong run was cut", len(page))
	}
}

func TestRunsWithLittleRecorded(t *testing.T) {
	notRun, err := NewSection(0, report.NotRun("x.yaml", "x.yaml", report.Invalid, "unknown key"), nil)
	if err != nil {
		t.Fatal(err)
	}
	died := &history.History{Ending: history.ServiceDied, Deaths: []history.Death{{Service: "shop", Output: "panic: no port"}}}
	instant := &history.History{Phases: []history.Phase{{Name: "only"}}, Proxies: []history.Proxy{{Name: "db", TCP: true}}}
	page := write(t, notRun, section(t, 1, died, assert.Report{}), section(t, 2, instant, assert.Report{}))
	for _, want := range []string{"unknown key", "panic: no port", "connections"} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q", want)
		}
	}
	if strings.Contains(page, "NaN") {
		t.Error("an empty scale gave NaN")
	}
}

func TestHalfOpenBreakerHasAKey(t *testing.T) {
	const key = "half-open breaker"
	h := historytest.Outage(200)
	if strings.Contains(write(t, section(t, 0, h, assert.Report{})), key) {
		t.Error("a run without a breaker has the key")
	}
	// From 3.5s the outage's requests are refused at once, but for one probe.
	h.Calls = slices.DeleteFunc(h.Calls, func(call history.Call) bool {
		refused := call.Trouble != nil && call.Start >= 3500*time.Millisecond && call.Start != 4500*time.Millisecond
		if refused {
			h.Requests[call.Requests[0]-1].End = call.Start + time.Millisecond
		}
		return refused
	})
	if page := write(t, section(t, 0, h, assert.Report{})); !strings.Contains(page, key) || !strings.Contains(page, "breaker, inferred") {
		t.Error("the breaker's lane or its key is missing")
	}
}

func TestAnIdleProxyTakesOneRow(t *testing.T) {
	h := historytest.Outage(200)
	before := newChart(newRecords(h)).Height
	h.Proxies = append(h.Proxies, history.Proxy{Name: "idle"})
	if added := newChart(newRecords(h)).Height - before; added < barHeight || added >= callsHeight {
		t.Errorf("it added a height of %v", added)
	}
}
