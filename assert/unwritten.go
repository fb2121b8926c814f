package assert

import (
	"strings"

	"github.com/chaos/chaos/assert/history"
)

type inquiry struct{}
type finding struct{}

func joinNames(names []string) string { return strings.Join(names, ", ") }

// Judge gives the verdict on a run.
func Judge(h *history.History, expect []Expectation) Report {
	report := Report{Verdict: Inconclusive}
	for _, e := range expect {
		report.Results = append(report.Results, Result{Phase: e.Phase, Check: e.Check.name(), Subject: e.Check.subject(), Verdict: Inconclusive, Message: "This check is not written yet.", Measured: map[string]float64{}, File: e.File, Line: e.Line})
	}
	return report
}

// BrokenBaseline tells why nothing should be injected, or returns "".
func BrokenBaseline(h *history.History, expect []Expectation) string { return "" }

// Live judges a run that is still going.
func Live(h *history.History, expect []Expectation) []Result {
	results := Judge(h, expect).Results
	for i := range results {
		results[i].Verdict = ""
	}
	return results
}

// BreakerState is the state of a circuit breaker, as seen from outside.
type BreakerState string

// The states of a breaker.
const (
	BreakerClosed   BreakerState = "closed"
	BreakerOpen     BreakerState = "open"
	BreakerHalfOpen BreakerState = "half-open"
)

// BreakerSpan is a time in which a breaker seemed to be in one state.
type BreakerSpan struct {
	history.Span
	State BreakerState
}

// BreakerStates infers the states of the breaker that guards the calls through a proxy.
func BreakerStates(h *history.History, proxy string) []BreakerSpan { return nil }
func (*Responses) judge(*inquiry) finding                          { return finding{} }
func (*TimeoutFires) judge(*inquiry) finding                       { return finding{} }
func (*Cancels) judge(*inquiry) finding                            { return finding{} }
func (*DeadlinePropagates) judge(*inquiry) finding                 { return finding{} }
func (*Retries) judge(*inquiry) finding                            { return finding{} }
func (*NoDuplicateWrites) judge(*inquiry) finding                  { return finding{} }
func (*BreakerOpens) judge(*inquiry) finding                       { return finding{} }
func (*BreakerStaysClosed) judge(*inquiry) finding                 { return finding{} }
func (*BreakerProbes) judge(*inquiry) finding                      { return finding{} }
func (*BreakerCloses) judge(*inquiry) finding                      { return finding{} }
func (*FallbackRenders) judge(*inquiry) finding                    { return finding{} }
func (*BulkheadHolds) judge(*inquiry) finding                      { return finding{} }
func (*Delivered) judge(*inquiry) finding                          { return finding{} }
func (*FailsOver) judge(*inquiry) finding                          { return finding{} }
func (*Recovers) judge(*inquiry) finding                           { return finding{} }
func (*AlertFires) judge(*inquiry) finding                         { return finding{} }
func (*AlertResolves) judge(*inquiry) finding                      { return finding{} }
func (*AlertSilent) judge(*inquiry) finding                        { return finding{} }
func (*Metric) judge(*inquiry) finding                             { return finding{} }
func (*Log) judge(*inquiry) finding                                { return finding{} }
func (*Command) judge(*inquiry) finding                            { return finding{} }
