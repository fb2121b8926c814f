package facts

import (
	"cmp"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// Request is one request from traffic to the target.
type Request struct {
	// End is the end of the recording for a request that was still in flight.
	Due, Sent, End Time
	// Took is how long it was in flight while the runner was not stalled.
	Took time.Duration
	// Response is never nil.
	Response *history.Response
	Traffic  *Traffic
	// Index is its position in the history's requests.
	Index   int32
	Outcome Outcome

	trafficIndex uint16
}

// Outcome tells how a request ended.
type Outcome uint8

// The outcomes of a request.
const (
	Pending  Outcome = iota // in flight when the recording stopped
	Answered                // with any status, and the whole body
	TimedOut                // by the traffic's own timeout
	Broken                  // refused, reset or cut short
	notSent
)

var (
	outcomes = map[history.Outcome]Outcome{
		history.Answered: Answered, history.TimedOut: TimedOut, history.Failed: Broken, history.NotSent: notSent,
	}
	noResponse history.Response
)

func newRequest(record *history.Request, index int, traffic uint16) Request {
	return Request{
		Due: record.Due, Sent: max(record.Sent, record.Due), End: record.End, Response: cmp.Or(record.Response, &noResponse),
		Index: int32(index), Outcome: outcomes[record.Outcome], trafficIndex: traffic,
	}
}

func (r *Run) addRequest(request *Request) {
	r.settleRequest(request)
	if request.Outcome == notSent {
		r.Unsent = append(r.Unsent, request)
		return
	}
	r.Requests, r.maxLag = append(r.Requests, request), max(r.maxLag, request.Lag())
}

// settleRequest works out what depends on the rest of the history.
func (r *Run) settleRequest(request *Request) {
	request.Traffic = r.Traffic[request.trafficIndex]
	if request.Outcome == Pending {
		request.End = r.End
	}
	request.End = max(request.End, request.Sent)
	request.Took = r.running(request.Life())
}

func (r *Request) sent() Time  { return r.Sent }
func (r *Request) ended() Time { return r.End }

// SortBySending puts requests in the order in which they were sent.
func SortBySending(requests []*Request) { sortBy(requests, (*Request).sent) }

// SortByEnd puts requests in the order in which they ended.
func SortByEnd(requests []*Request) { sortBy(requests, (*Request).ended) }

// Life is the time in which it was in flight.
func (r *Request) Life() Span { return Span{r.Sent, r.End} }

// Latency counts from when it was due, as a user's wait would.
func (r *Request) Latency() time.Duration { return r.End - r.Due }

// Lag is how long after it was due the runner sent it.
func (r *Request) Lag() time.Duration { return r.Sent - r.Due }

// Answered reports whether it got a whole answer.
func (r *Request) Answered() bool { return r.Outcome == Answered }

// Served reports whether it was answered with anything but a server error.
func (r *Request) Served() bool {
	return r.Answered() && r.Response.Status < http.StatusInternalServerError
}

// Accepted reports whether it was answered 2xx.
func (r *Request) Accepted() bool { return r.Answered() && r.Response.Status/100 == 2 }

// HasForeignID reports whether its answer holds the id of another request. Its own is recorded as a placeholder.
func (r *Request) HasForeignID() bool {
	run, body := r.Traffic.run.RunID, r.Response.Whole().Body
	return run != "" && !strings.Contains(body, history.RequestIDText) &&
		slices.ContainsFunc(uuid.FindAllString(body, -1), func(id string) bool { return strings.Contains(strings.ReplaceAll(id, "-", ""), run) })
}

// uuid is the form of a request's id, which holds the run's.
var uuid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// Disturbed returns how long the runner was stalled during it if that could have changed its answer, or else 0.
// The proxies stall with the runner, and to the target that looks like a slow dependency.
func (r *Request) Disturbed() time.Duration {
	if stalled := r.Life().Length() - r.Took; stalled >= ReactionTime && stalled >= r.Took {
		return stalled
	}
	return 0
}

// SentIn yields the chosen requests that were sent in the span, in that order.
func (r *Run) SentIn(s Span, chosen TrafficSet) iter.Seq[*Request] {
	r.needRecords()
	return func(yield func(*Request) bool) {
		for _, request := range during(r.Requests, (*Request).sent, s) {
			if chosen.Has(request) && !yield(request) {
				return
			}
		}
	}
}

// DueIn yields the chosen requests that were due in the span and were sent, in the order of sending.
func (r *Run) DueIn(s Span, chosen TrafficSet) iter.Seq[*Request] {
	if r.outlineOf != nil {
		return where(r.fetchRequests(s, chosen), func(request *Request) bool { return request.Outcome != notSent })
	}
	return func(yield func(*Request) bool) {
		for request := range r.SentIn(Span{s.From, s.To + r.maxLag}, chosen) {
			if s.Has(request.Due) && !yield(request) {
				return
			}
		}
	}
}

// CountInFlight counts the chosen requests that were in flight at some time in the span.
func (r *Run) CountInFlight(s Span, chosen TrafficSet) int {
	n := 0
	for request := range r.SentIn(Until(s.To), chosen) {
		if request.End >= s.From {
			n++
		}
	}
	return n
}
