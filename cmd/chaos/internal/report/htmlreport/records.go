package htmlreport

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/trace"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report/timeline"
)

// records words the requests, calls and alerts of a history.
type records struct {
	h        *history.History
	requests history.Records[history.Request]
	calls    history.Records[history.Call]
	traces   *trace.Reader
	origin   history.Time
}

func newRecords(h *history.History) *records {
	return &records{h, h.AllRequests(), h.AllCalls(), trace.NewReader(h), timeline.Origin(h)}
}

// fellBack is the class of a good status on an answer that is not the usual one. Only this page tells it apart.
const fellBack = timeline.Unfinished + 1

func (r *records) classOf(request *history.Request) timeline.Class {
	class := timeline.ClassOf(request)
	if class == timeline.OK && r.traces.FellBack(request.ID-1) {
		return fellBack
	}
	return class
}

func clock(sinceOrigin time.Duration) string { return fmt.Sprintf("%.2fs", sinceOrigin.Seconds()) }

// when places a moment on the timeline, and in its phase.
func (r *records) when(t history.Time) string {
	text := "at " + clock(t-r.origin)
	for _, run := range slices.Backward(r.h.SerialRuns) {
		if t >= run.Start {
			return text + ", sent alone to repeat the phase " + oneLine(run.Phase)
		}
	}
	for _, phase := range slices.Backward(r.h.Phases) {
		if t >= phase.Start {
			return text + ", in the phase " + oneLine(phase.Name)
		}
	}
	return text + ", in the warm-up"
}

func (r *records) asked(request *history.Request) string {
	what := request.Traffic
	if i := slices.IndexFunc(r.h.Traffic, func(t history.Traffic) bool { return t.Name == request.Traffic }); i >= 0 && r.h.Traffic[i].Request != "" {
		what += ": " + r.h.Traffic[i].Request
	}
	return oneLine(what)
}

var requestOutcomes = map[history.Outcome]string{
	history.Pending: "still waiting", history.TimedOut: "timed out", history.Failed: "cut or refused", history.NotSent: "not sent",
}

func (r *records) requestOutcome(request *history.Request) string {
	outcome := requestOutcomes[request.Outcome]
	if request.Outcome == history.Answered {
		outcome = "answered " + cmp.Or(request.Response.GRPC, fmt.Sprint(request.Response.Status))
	}
	outcome += " after " + display.Duration(timeline.Latency(r.h, request))
	if r.classOf(request) == fellBack {
		outcome += ", like a fallback"
	}
	return outcome
}

func askedOf(call *history.Call) string { return oneLine(cmp.Or(call.Asked(), "connection")) }

var callOutcomes = map[history.CallEnd]string{
	history.CallOpen: "still open", history.CallAnswered: "answered", history.CallerLeft: "the caller hung up",
	history.CallDropped: "cut by a fault", history.UpstreamError: "the upstream failed",
}

func (r *records) callOutcome(call *history.Call) string {
	outcome := callOutcomes[call.Outcome]
	switch answered := call.Outcome == history.CallAnswered; {
	case call.Trouble != nil && call.Trouble.Code != "":
		outcome = "error " + oneLine(call.Trouble.Code)
	case answered && call.Role() == history.Opaque:
		outcome = "closed"
	case call.Statement != nil, call.Status == 0: // A database's status is only a translation.
	case answered:
		outcome += fmt.Sprint(" ", call.Status)
	default:
		outcome = fmt.Sprintf("began with %d, and %s", call.Status, outcome)
	}
	return outcome + " after " + display.Duration(timeline.EndOf(r.h, call.End)-call.Start)
}

// trouble tells what faults did to a call, and what the upstream did that the caller did not hear of.
func (r *records) trouble(call *history.Call) string {
	if call.Trouble == nil {
		return ""
	}
	var parts []string
	for _, id := range call.Trouble.Faults {
		parts = append(parts, "Fault: "+r.h.Faults[id-1].Description)
	}
	switch unheard := call.UpstreamStatus != 0 && (call.Status != call.UpstreamStatus || call.Outcome != history.CallAnswered); {
	case unheard && call.Effect == history.Applied:
		parts = append(parts, "the database had carried it out")
	case unheard && call.Statement == nil:
		parts = append(parts, fmt.Sprint("the upstream had answered ", call.UpstreamStatus))
	}
	if call.Trouble.Error != "" {
		parts = append(parts, call.Trouble.Error)
	}
	return oneLine(strings.Join(parts, "; "))
}

var commitOutcomes = map[history.Effect]string{history.Applied: "committed", history.NoEffect: "not committed"}

func transactionOutcome(try trace.Call) string {
	outcome := cmp.Or(commitOutcomes[try.Commit], "commit in doubt") + " after " + display.Duration(try.End-try.Start)
	if try.Commit == history.Applied && !try.Statements[len(try.Statements)-1].Succeeded {
		outcome += ", but the caller was not told"
	}
	return outcome
}

// answer is what a request got.
type answer struct{ Body, Header string }

func answerOf(response *history.Response, limit int) answer {
	if response == nil {
		return answer{}
	}
	response = response.Whole()
	var header []string
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		header = append(header, name+": "+strings.Join(response.Header[name], ", "))
	}
	excerpt := func(text string) string { return display.Clean(display.Shorten(strings.TrimSpace(text), limit)) }
	body := excerpt(response.Error) + "\n" + excerpt(response.Body)
	if response.Partial && response.Body != "" {
		body += "\n(the rest of the body was not kept)"
	}
	return answer{strings.TrimSpace(body), excerpt(strings.Join(header, "\n"))}
}

func oneLine(text string) string { return display.Shorten(display.Line(text), 300) }
