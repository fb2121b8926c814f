package htmlreport

import (
	"encoding/base64"
	"fmt"
	"html/template"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

const (
	maxMarks   = 20
	maxSamples = 5
	textLimit  = 2000
	// screenshotLimit is the room for one run's screenshots, before they are encoded.
	screenshotLimit = 1200 << 10
)

// evidence is the records behind a check, worded.
type evidence struct {
	Requests      []requestSample
	Calls, Alerts []recordRow
}

// requestSample is an answer, and the requests that got it.
type requestSample struct {
	Rows       []recordRow
	Text       string
	Screenshot template.URL
}

type recordRow struct{ At, What, Outcome string }

type collector struct {
	h      *history.History
	origin history.Time
	// screenshotRoom is what is left of screenshotLimit.
	screenshotRoom int
}

func newCollector(h *history.History) *collector {
	return &collector{h, timeline.Origin(h), screenshotLimit}
}

func (c *collector) collect(check assert.Result) evidence {
	var e evidence
	var answers []*history.Response
	requests := pick(c.h.Requests, check.Evidence.Requests, maxSamples)
	for _, r := range append(requests, c.pictured(check, requests)...) {
		i := slices.Index(answers, r.Response)
		if i < 0 {
			i, answers = len(answers), append(answers, r.Response)
			e.Requests = append(e.Requests, c.answer(r.Response))
		}
		e.Requests[i].Rows = append(e.Requests[i].Rows, c.request(r))
	}
	for _, call := range pick(c.h.Calls, check.Evidence.Calls, maxSamples) {
		e.Calls = append(e.Calls, c.call(call))
	}
	for _, alert := range pick(c.h.Alerts, check.Evidence.Alerts, maxSamples) {
		e.Alerts = append(e.Alerts, c.alert(alert))
	}
	return e
}

// pictured finds a request of the same traffic and time that has a screenshot, if none of the samples does. Few are kept.
func (c *collector) pictured(check assert.Result, samples []*history.Request) []*history.Request {
	hasScreenshot := func(r *history.Request) bool { return r.Response != nil && len(r.Response.Screenshot) > 0 }
	if len(samples) == 0 || slices.ContainsFunc(samples, hasScreenshot) {
		return nil
	}
	span := spanOf(c.h, check)
	for i := len(c.h.Requests) - 1; i >= 0; i-- {
		r := &c.h.Requests[i]
		if hasScreenshot(r) && r.Traffic == samples[0].Traffic && r.Due >= span.Start && r.Due <= timeline.EndOf(c.h, span.End) {
			return []*history.Request{r}
		}
	}
	return nil
}

func (c *collector) request(r *history.Request) recordRow {
	outcome := strings.ReplaceAll(string(r.Outcome), "_", " ")
	if r.Outcome == history.Answered {
		outcome = fmt.Sprintf("answered %d %s", r.Response.Status, r.Response.GRPC)
	}
	what := r.Traffic
	if i := slices.IndexFunc(c.h.Traffic, func(t history.Traffic) bool { return t.Name == r.Traffic }); i >= 0 {
		what += " " + c.h.Traffic[i].Request
	}
	return c.row(r.Due, fmt.Sprintf("#%d %s", r.ID, what), outcome+" after "+display.Duration(timeline.Latency(c.h, r)))
}

func (c *collector) answer(r *history.Response) requestSample {
	if r == nil {
		return requestSample{}
	}
	var head []string
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		head = append(head, name+": "+strings.Join(r.Header[name], ", "))
	}
	body := r.Body
	if r.Partial {
		body += "\n(the rest of the body was not kept)"
	}
	parts := []string{excerpt(r.Error), excerpt(strings.Join(head, "\n")), excerpt(body)}
	sample := requestSample{Text: strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")}
	if size := len(r.Screenshot); size > 0 && size <= c.screenshotRoom {
		c.screenshotRoom -= size
		sample.Screenshot = template.URL("data:image/jpeg;base64," + base64.StdEncoding.EncodeToString(r.Screenshot))
	}
	return sample
}

func (c *collector) call(call *history.Call) recordRow {
	outcome := map[history.CallEnd]string{
		history.CallOpen: "still open", history.CallAnswered: "answered", history.CallerLeft: "the caller hung up",
		history.CallDropped: "dropped", history.UpstreamError: "the upstream failed",
	}[call.Outcome]
	if call.Status != 0 {
		outcome += fmt.Sprint(" ", call.Status)
	}
	outcome += " after " + display.Duration(timeline.EndOf(c.h, call.End)-call.Start)
	if call.Trouble != nil {
		for _, id := range call.Trouble.Faults {
			outcome += "; hit by " + c.h.Faults[id-1].Description
		}
		outcome += " " + call.Trouble.Error
	}
	return c.row(call.Start, strings.Join([]string{call.Proxy, call.Replica, call.Method, call.Path}, " "), outcome)
}

func (c *collector) alert(a *history.Alert) recordRow {
	outcome := string(a.State)
	for _, name := range slices.Sorted(maps.Keys(a.Labels)) {
		if name != "alertname" {
			outcome += fmt.Sprintf(" %s=%q", name, a.Labels[name])
		}
	}
	return c.row(a.At, alertRow(a), outcome)
}

func (c *collector) row(at history.Time, what, outcome string) recordRow {
	return recordRow{clock(at - c.origin), display.Shorten(display.Line(what), 200), display.Shorten(display.Line(outcome), 400)}
}

func clock(sinceOrigin time.Duration) string { return fmt.Sprintf("%.2fs", sinceOrigin.Seconds()) }

func excerpt(text string) string {
	return display.Clean(display.Shorten(strings.TrimSpace(text), textLimit))
}

func pick[T any](records []T, indexes []int, limit int) []*T {
	var picked []*T
	for _, i := range indexes[:min(len(indexes), limit)] {
		picked = append(picked, &records[i])
	}
	return picked
}
