package record

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert/history"
)

// Marker begins every request id, so that a proxy can spot ids without knowing the run.
const Marker = "c4a05f1e"

// sequenceDigits is the length of the last group of a UUID.
const sequenceDigits = 12

// IDs writes and reads the request ids of one run. An id is a UUID, since services often insist on one:
// the marker, the run's own digits, and the request's number. Without dashes it is the trace id.
type IDs struct {
	prefix, tracePrefix string
}

func newIDs() IDs {
	prefix := fmt.Sprintf("%s-%04x-4%03x-8%03x-", Marker, rand.N(1<<16), rand.N(1<<12), rand.N(1<<12))
	return IDs{prefix: prefix, tracePrefix: strings.ReplaceAll(prefix, "-", "")}
}

// RunID is the value of ${run.id}.
func (ids IDs) RunID() string { return ids.tracePrefix[len(Marker):] }

// RequestID is the value of ${request.id} and X-Request-Id.
func (ids IDs) RequestID(request int) string { return ids.prefix + sequence(request) }

// Traceparent is the W3C trace context of a request.
func (ids IDs) Traceparent(request int) string {
	number := sequence(request)
	return "00-" + ids.tracePrefix + number + "-c4a0" + number + "-01"
}

func sequence(request int) string {
	digits := strconv.FormatInt(int64(request), 16)
	return "000000000000"[len(digits):] + digits
}

// parse finds the request that a token begins with. traced means that it is the trace id, not the request id.
func (ids IDs) parse(token string) (request int, traced, ok bool) {
	number, ok := strings.CutPrefix(token, ids.prefix)
	if !ok {
		number, ok = strings.CutPrefix(token, ids.tracePrefix)
		traced = true
	}
	if !ok || len(number) < sequenceDigits {
		return 0, false, false
	}
	n, err := strconv.ParseUint(number[:sequenceDigits], 16, 31)
	return int(n), traced, err == nil
}

// withPlaceholder puts the placeholder where text has the request's id.
func (ids IDs) withPlaceholder(text string, request int) string {
	if !strings.Contains(text, ids.prefix) {
		return text
	}
	return strings.ReplaceAll(text, ids.RequestID(request), history.RequestIDText)
}
