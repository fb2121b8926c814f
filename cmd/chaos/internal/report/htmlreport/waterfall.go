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

// waterfall shows a request, its calls and the pauses between them on one time axis.
type waterfall struct {
	// Role tells why it is shown, where there are two.
	Role, Title, When string
	// Summary tells where its time went, and Doubt how surely its calls are its own.
	Summary, Doubt string
	Steps          []step
	Answer         answer
	// Ticks label the axis, from its start to its end.
	Ticks []string

	origin history.Time
	length time.Duration
}

// step is a row of a waterfall.
type step struct {
	Class               string
	Proxy, What, Detail string
	Outcome             string
	Bars                []bar
}

// bar is placed by [waterfall.scaleTo], in percent of the axis.
type bar struct {
	Class       string
	Left, Width string
	span        history.Span
}

// detail bounds a waterfall's size.
type detail struct{ steps, text int }

var (
	inFull = detail{steps: 60, text: 2000}
	// inBrief is for the requests that only a click on the timeline opens, of which there can be 300.
	inBrief = detail{steps: 16, text: 300}
)

// possibleCalls is how many calls are shown of those that may be another request's. Under load they are many, and alike.
const possibleCalls = 6

// waterfall draws a trace. The cited calls are those that the reader came for.
func (r *records) waterfall(t trace.Trace, cited []int, limit detail) *waterfall {
	w := &waterfall{}
	var life history.Span
	if t.Request < 0 {
		life = history.Span{Start: t.Calls[0].Start, End: t.Calls[len(t.Calls)-1].End}
		w.Title, w.Summary = "Calls to "+display.Line(r.calls.At(t.Calls[0].Index).Proxy), "No request is known to have made them."
	} else {
		request := r.requests.At(t.Request)
		life = history.Span{Start: request.Due, End: timeline.EndOf(r.h, request.End)}
		w.Title, w.Answer = fmt.Sprintf("Request %d", request.ID), answerOf(request.Response, limit.text)
		w.Steps, w.Summary = []step{r.requestStep(t.Request, life)}, r.summary(t, life)
	}
	w.origin, w.When = life.Start, r.when(life.Start)

	calls, hidden := worthShowing(t.Calls, cited)
	w.Doubt = doubt(t, hidden)
	for _, call := range calls {
		w.Steps = append(w.Steps, r.callSteps(call, life)...)
	}
	if over := len(w.Steps) - limit.steps; over > 0 {
		// The last steps tell how it ended, so those in the middle go.
		w.Steps = slices.Replace(w.Steps, limit.steps/2, limit.steps/2+over+1, step{Class: "omitted", What: fmt.Sprintf("%d more steps", over+1)})
	}
	for _, s := range w.Steps {
		for _, b := range s.Bars {
			w.length = max(w.length, b.span.End-w.origin)
		}
	}
	w.scaleTo(w.length)
	return w
}

// scaleTo places the bars on an axis of at least this length.
func (w *waterfall) scaleTo(length time.Duration) {
	const ticks = 4
	gap := roundUp(max(length/ticks, 100*time.Microsecond))
	w.Ticks = []string{"0"}
	for i := range time.Duration(ticks) {
		w.Ticks = append(w.Ticks, display.Duration((i+1)*gap))
	}
	percent := func(d time.Duration) string { return fmt.Sprintf("%.2f", 100*float64(max(d, 0))/float64(ticks*gap)) }
	for _, s := range w.Steps {
		for i, b := range s.Bars {
			start := max(b.span.Start, w.origin)
			s.Bars[i].Left, s.Bars[i].Width = percent(start-w.origin), percent(b.span.End-start)
		}
	}
}

// roundUp gives the next figure whose multiples are easy to read.
func roundUp(d time.Duration) time.Duration {
	for decade := 10 * time.Microsecond; ; decade *= 10 {
		for _, tenths := range []time.Duration{10, 15, 20, 30, 40, 50, 60, 80} {
			if round := tenths * decade; round >= d {
				return round
			}
		}
	}
}

// worthShowing drops the calls that may be another request's, but for the first few and the cited ones.
func worthShowing(calls []trace.Call, cited []int) (shown []trace.Call, hidden int) {
	possible := 0
	for _, call := range calls {
		if call.Link == trace.Possibly && !slices.Contains(cited, call.Index) {
			possible++
			if possible > possibleCalls {
				hidden++
				continue
			}
		}
		shown = append(shown, call)
	}
	return shown, hidden
}

func doubt(t trace.Trace, hidden int) string {
	has := func(link trace.Link) bool {
		return slices.ContainsFunc(t.Calls, func(call trace.Call) bool { return call.Link == link })
	}
	const possibly = "Calls with a dashed outline came while this request was in flight, but carry no request id."
	switch {
	case hidden > 0:
		return fmt.Sprintf("%s %d more of them are not shown.", possibly, hidden)
	case has(trace.Possibly):
		return possibly
	case has(trace.ByTiming) && t.Request >= 0:
		return "Its calls carry no request id, and are matched to it by their timing."
	}
	return ""
}

// summary names the dependency that the request waited for longest.
func (r *records) summary(t trace.Trace, life history.Span) string {
	waited, counts, until := map[string]time.Duration{}, map[string]int{}, map[string]history.Time{}
	var paused time.Duration
	for _, call := range t.Calls {
		if call.Link == trace.Possibly {
			continue
		}
		proxy := r.calls.At(call.Index).Proxy
		counts[proxy]++
		// Calls that overlap count once.
		waited[proxy] += max(0, min(call.End, life.End)-max(call.Start, until[proxy]))
		if call.Pause.Start >= until[proxy] {
			paused += max(0, min(call.Pause.End, life.End)-call.Pause.Start)
		}
		until[proxy] = max(until[proxy], call.End)
	}
	took := display.Duration(life.End - life.Start)
	switch {
	case len(t.Calls) == 0:
		return fmt.Sprintf("It took %s, and no call of it was seen.", took)
	case len(counts) == 0:
		return fmt.Sprintf("It took %s. Which of the calls are its own is not known.", took)
	}
	longest := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return cmp.Compare(waited[a], waited[b]) })
	text := fmt.Sprintf("It took %s, and spent %s on %s to %s", took, display.Duration(waited[longest]), display.Count(counts[longest], "call"), display.Line(longest))
	if paused >= time.Millisecond {
		text += fmt.Sprintf(" and %s on pauses between attempts", display.Duration(paused))
	}
	return text + "."
}

func (r *records) requestStep(index int, life history.Span) step {
	request := r.requests.At(index)
	tone := "bad"
	switch r.classOf(request) {
	case timeline.OK:
		tone = "good"
	case fellBack, timeline.ClientError, timeline.Unfinished:
		tone = "odd"
	}
	s := step{Class: "request " + tone, What: r.asked(request), Outcome: r.requestOutcome(request), Bars: []bar{{span: life}}}
	// A shorter lag is the usual cost of sending.
	if lag := request.Sent - request.Due; lag >= 20*time.Millisecond {
		s.Detail = fmt.Sprintf("chaos sent it %s after it was due", display.Duration(lag))
	}
	return s
}

// callSteps gives a call its row, after that of the pause before it, and before those of its statements.
func (r *records) callSteps(call trace.Call, life history.Span) (steps []step) {
	if call.Pause.End-call.Pause.Start >= time.Millisecond {
		pause := step{Class: "pause", What: "pause before the retry", Outcome: display.Duration(call.Pause.End - call.Pause.Start), Bars: []bar{{span: call.Pause}}}
		if call.RetryAfter > 0 {
			pause.Detail = "Retry-After asked for " + display.Duration(call.RetryAfter)
		}
		steps = append(steps, pause)
	}
	record := r.calls.At(call.Index)
	s := r.callStep(record, call.Succeeded)
	if len(call.Statements) > 0 {
		s = step{Class: toneOf(call.Succeeded), What: "transaction", Outcome: transactionOutcome(call), Bars: []bar{{span: call.Span}}}
	}
	s.Proxy = display.Line(strings.TrimSpace(record.Proxy + " " + record.Replica))
	if call.Attempts > 0 {
		s.What += fmt.Sprintf(" · attempt %d of %d", call.Attempt, call.Attempts)
	}
	if call.Link == trace.Possibly {
		s.Class, s.What = s.Class+" possibly", s.What+" · maybe another request's"
		for i := range s.Bars {
			s.Bars[i].span.End = min(s.Bars[i].span.End, life.End) // or a pooled connection would stretch the axis
		}
	}
	steps = append(steps, s)
	if call.Link == trace.Possibly && len(call.Statements) > possibleCalls {
		return steps
	}
	for _, each := range call.Statements {
		statement := r.callStep(r.calls.At(each.Index), each.Succeeded)
		statement.Class += " statement"
		steps = append(steps, statement)
	}
	return steps
}

func (r *records) callStep(call *history.Call, succeeded bool) step {
	s := step{
		Class: toneOf(succeeded), What: askedOf(call), Outcome: r.callOutcome(call), Detail: r.trouble(call),
		Bars: []bar{{span: history.Span{Start: call.Start, End: timeline.EndOf(r.h, call.End)}}},
	}
	if call.Trouble != nil {
		const mostHolds = 8 // a connection can have any number, and the last are nearest to its end
		for _, hold := range call.Trouble.Holds[max(0, len(call.Trouble.Holds)-mostHolds):] {
			s.Bars = append(s.Bars, bar{Class: "hold", span: history.Span{Start: hold.Start, End: timeline.EndOf(r.h, hold.End)}})
		}
	}
	return s
}

func toneOf(succeeded bool) string {
	if succeeded {
		return "good"
	}
	return "bad"
}
