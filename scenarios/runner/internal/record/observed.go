package record

import (
	"cmp"
	"strings"
	"sync"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
)

// Observe makes whatever passes the proxy from now on count as this traffic. An empty name ends that.
func (r *Recorder) Observe(proxy, traffic string) (previous string) {
	r.queueMu.Lock()
	defer r.queueMu.Unlock()
	if r.observing == nil {
		r.observing = map[string]string{}
	}
	previous, r.observing[proxy] = r.observing[proxy], traffic
	return previous
}

func (r *Recorder) observedTraffic(proxy string) string {
	r.queueMu.Lock()
	defer r.queueMu.Unlock()
	return r.observing[proxy]
}

// observedRequests records the calls of one inbound proxy process as requests.
type observedRequests struct {
	recorder *Recorder
	source   *source
	mu       sync.Mutex
	open     map[uint64]history.Request
}

func (o *observedRequests) note(call *faultproxy.Call) {
	switch call.Stage {
	case faultproxy.Began:
		o.begin(call)
	case faultproxy.Ended:
		o.end(call)
	}
}

func (o *observedRequests) begin(call *faultproxy.Call) {
	r := o.recorder
	traffic := r.observedTraffic(o.source.proxy)
	// The runner's own requests are recorded where they are sent.
	if traffic == "" || call.Method == "" || call.Unseen != "" || strings.Contains(call.Header.Get("Traceparent"), r.tracePrefix) {
		return
	}
	start := r.on(o.source, call.Start)
	request := r.addRequest(history.Request{Traffic: traffic, Due: start, Sent: start, Outcome: history.Pending})
	header := call.Header
	r.Update(func(*history.History) { r.calls.traces.add(header, request.ID) })
	o.mu.Lock()
	defer o.mu.Unlock()
	o.open[call.ID] = request
}

func (o *observedRequests) end(call *faultproxy.Call) {
	o.mu.Lock()
	request, ok := o.open[call.ID]
	delete(o.open, call.ID)
	o.mu.Unlock()
	if !ok || call.Outcome == faultproxy.Shutdown {
		return
	}
	request.End = o.recorder.on(o.source, call.End)
	response := history.Response{Partial: true, HeaderLost: true}
	switch call.Outcome {
	case faultproxy.Completed:
		request.Outcome, response.Status, response.GRPC = history.Answered, statusOf(call, call.Status, call.GRPC), string(call.GRPC)
	case faultproxy.HungUp:
		request.Outcome, response.Error = history.TimedOut, "the caller hung up"
	default:
		request.Outcome, response.Error = history.Failed, strings.TrimSpace(string(call.Outcome)+" "+call.Cause)
	}
	o.recorder.EndRequest(request, response)
}

// traceIndex finds observed requests by the ids that their senders gave them. It forgets the older half when it is full.
type traceIndex struct{ recent, older map[string]int }

const (
	// ambiguous marks an id that several requests carried, as the steps of one traced test do.
	ambiguous = -1
	// recentTraces outlast a request by far: at a thousand requests a second, they cover most of a minute.
	recentTraces = 100_000
)

func (index *traceIndex) add(header faultproxy.Header, request int) {
	if index.recent == nil || len(index.recent) >= recentTraces {
		index.recent, index.older = map[string]int{}, index.recent
	}
	for _, id := range traceIDs(header) {
		if index.lookUp(id) != 0 {
			index.recent[strings.Clone(id)] = ambiguous
		} else if id != "" {
			index.recent[strings.Clone(id)] = request
		}
	}
}

func (index *traceIndex) lookUp(id string) int { return cmp.Or(index.recent[id], index.older[id]) }

func (index *traceIndex) find(header faultproxy.Header) []int {
	if index.recent == nil {
		return nil
	}
	for _, id := range traceIDs(header) {
		if request := index.lookUp(id); request > 0 {
			return []int{request}
		}
	}
	return nil
}

func traceIDs(header faultproxy.Header) [2]string {
	_, rest, _ := strings.Cut(header.Get("Traceparent"), "-")
	trace, _, _ := strings.Cut(rest, "-")
	return [2]string{header.Get("X-Request-Id"), trace}
}
