package assert

import "github.com/chaos/chaos/assert/history"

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

func (*BreakerStaysClosed) judge(*inquiry) finding { return unsure("This check is not written yet.") }
func (*BreakerProbes) judge(*inquiry) finding      { return unsure("This check is not written yet.") }
func (*BreakerCloses) judge(*inquiry) finding      { return unsure("This check is not written yet.") }
func (*FailsOver) judge(*inquiry) finding          { return unsure("This check is not written yet.") }
func (*Recovers) judge(*inquiry) finding           { return unsure("This check is not written yet.") }
