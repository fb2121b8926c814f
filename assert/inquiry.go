package assert

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// minSample is the fewest requests that a percentile, a share or a change of state is read from.
const minSample = 10

// inquiry is one check at work on one phase. It collects the figures and the evidence.
type inquiry struct {
	*timeline.Run
	index int
	phase history.Phase
	// span is the phase, and window the part of it that the check looks at.
	span, window timeline.Span
	// change is when the phase's faults ended, or the recording did.
	change history.Time

	measured map[string]float64
	evidence Evidence
}

// finding is a verdict and its reason.
type finding struct {
	verdict Verdict
	message string
}

func newInquiry(run *timeline.Run, index int) *inquiry {
	span := run.Close(run.Phases[index].Span)
	return &inquiry{
		Run: run, index: index, phase: run.Phases[index], span: span, window: span,
		change: min(run.Change(index), run.End), measured: map[string]float64{},
	}
}

func pass(format string, args ...any) finding { return finding{Pass, fmt.Sprintf(format, args...)} }
func fail(format string, args ...any) finding { return finding{Fail, fmt.Sprintf(format, args...)} }
func unsure(format string, args ...any) finding {
	return finding{Inconclusive, fmt.Sprintf(format, args...)}
}

// decided is false for the zero finding, which a step returns when it has no objection.
func (f finding) decided() bool { return f.verdict != "" }

// measurement is the message's first sentence, without the likely cause that follows it.
func (f finding) measurement() string {
	first, _, _ := strings.Cut(f.message, ". ")
	return strings.TrimSuffix(first, ".")
}

func (v Verdict) severity() int { return slices.Index([]Verdict{Pass, Inconclusive, Fail}, v) }

// worst joins the messages of the findings that have the worst verdict.
func worst(findings ...finding) finding {
	var all finding
	for _, f := range findings {
		if f.verdict.severity() > all.verdict.severity() {
			all = f
		} else if f.verdict == all.verdict && f.decided() && !strings.Contains(all.message, f.message) {
			all.message += " " + f.message
		}
	}
	return all
}

// atEnd holds back a finding that the rest of the phase could still overturn.
func (q *inquiry) atEnd(f finding) finding {
	if q.phase.Unfinished && f.decided() {
		return unsure("So far: %s", f.message)
	}
	return f
}

// stalled makes a finding inconclusive if a lag of the runner explains it, that is, unless the lag is 0.
func (q *inquiry) stalled(lag time.Duration, f finding) finding {
	if lag <= 0 {
		return f
	}
	q.measureTime("runner_lag", lag)
	return unsure("%s. But chaos itself was held up for %s, which could explain that. Run it again on a less busy machine.",
		f.measurement(), say.Time(lag))
}

// deadline is when `within` runs out.
func (q *inquiry) deadline(within time.Duration) history.Time {
	switch {
	case within > 0:
		return q.span.From + within
	case q.phase.Unfinished:
		return max(q.span.To, q.span.From+q.phase.Planned)
	}
	return q.span.To
}

// since writes a moment as the time from the start of the phase.
func (q *inquiry) since(t history.Time) string { return say.Time(t - q.span.From) }

// missed fails for something that had not happened by the deadline, if the run lasted that long.
func (q *inquiry) missed(deadline history.Time, format string, args ...any) finding {
	f := fail(format, args...)
	if q.End < deadline-timeline.Blur {
		return unsure("%s. But the run ended after %s of that time.", f.measurement(), q.since(q.End))
	}
	lastMoments := timeline.Span{From: max(q.span.From, deadline-time.Second), To: deadline}
	if lag := q.Stalled(lastMoments); lag > lastMoments.Length()/2 {
		return q.stalled(lag, f)
	}
	return f
}

// late fails for something that happened after the deadline, unless the runner may have delayed it.
func (q *inquiry) late(at, deadline history.Time, format string, args ...any) finding {
	return q.stalled(q.Excuse(timeline.Span{From: q.span.From, To: at}, at-deadline), fail(format, args...))
}

// straddles reports whether a request was in flight when the faults changed or the recording stopped.
func (q *inquiry) straddles(request int32) bool {
	return q.Requests[request].Outcome == history.Pending || q.Ended(request) > q.change
}

// settled returns the chosen requests of the window that ended under the phase's conditions, and those that did not.
func (q *inquiry) settled(chosen timeline.Set) (ended, straddling []int32) {
	for request := range q.DueIn(q.window, chosen) {
		if q.straddles(request) {
			straddling = append(straddling, request)
		} else {
			ended = append(ended, request)
		}
	}
	return ended, straddling
}

// waited is how long a straddling request had been in flight at the change, not counting the runner's stalls.
func (q *inquiry) waited(request int32) time.Duration {
	wait := timeline.Span{From: q.Sent(request), To: q.change}
	return wait.Length() - q.Stalled(wait)
}

// overstayed returns the straddling requests that had already waited far longer than any that was answered.
func (q *inquiry) overstayed(ended, straddling []int32, allowed time.Duration) []int32 {
	patience := max(time.Second, q.window.Length()/2, allowed)
	for _, request := range ended {
		if q.Answered(request) {
			patience = max(patience, 2*q.Life(request).Length())
		}
	}
	return slices.DeleteFunc(slices.Clone(straddling), func(request int32) bool { return q.waited(request) <= patience })
}

func (q *inquiry) count(name string, n int) { q.measured[name] = float64(n) }

func (q *inquiry) measure(name string, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		q.measured[name] = value
	}
}

func (q *inquiry) measureRatio(name string, value float64) {
	q.measure(name, math.Round(value*1e6)/1e6)
}

func (q *inquiry) measureTime(name string, d time.Duration) {
	q.measured[name+"_ms"] = float64(d.Round(10*time.Microsecond)) / float64(time.Millisecond)
}

const maxEvidence = 5

func (q *inquiry) cite(list *[]int, index int, during timeline.Span) {
	if index < 0 || len(*list) >= maxEvidence || slices.Contains(*list, index) {
		return
	}
	*list = append(*list, index)
	q.citeSpan(during)
}

func (q *inquiry) citeSpan(s timeline.Span) {
	if old := q.evidence.Span; old.End != 0 {
		s = timeline.Span{From: min(s.From, old.Start), To: max(s.To, old.End)}
	}
	q.evidence.Span = history.Span{Start: s.From, End: s.To}
}

func (q *inquiry) citeRequests(requests ...int32) {
	for _, request := range requests[:min(len(requests), maxEvidence)] {
		if request != timeline.None {
			q.cite(&q.evidence.Requests, int(request), q.Life(request))
		}
	}
}

func (q *inquiry) citeCall(lane *timeline.Lane, pos int) {
	q.cite(&q.evidence.Calls, int(lane.Index(pos)), q.CallSpan(lane.Call(pos)))
	if link := lane.Links[pos]; link.Tie.Certain() {
		q.citeRequests(link.Owner)
	}
}

// got tells what came of a request, to follow "the first".
func (q *inquiry) got(request int32) string {
	response, took := q.Response(request), say.Time(q.Life(request).Length())
	switch q.Requests[request].Outcome {
	case history.Answered:
		status := cmp.Or(response.GRPC, strconv.Itoa(response.Status))
		if strings.TrimSpace(response.Body) == "" {
			return "got " + status
		}
		return "got " + status + " " + say.Quote(response.Body)
	case history.TimedOut:
		return "got no answer within the traffic's timeout of " + took
	case history.Pending:
		return "was still waiting after " + took
	}
	return "failed after " + took + " with " + say.Quote(cmp.Or(response.Error, "a broken connection"))
}
