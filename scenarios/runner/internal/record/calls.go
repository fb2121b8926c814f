package record

import (
	"cmp"
	"hash/maphash"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
)

// callLog turns what proxies report into call records. It is only used while changes are applied.
type callLog struct {
	recorder *Recorder
	heads    headStore
	keySeed  maphash.Seed
	// faults maps the ID that a fault has on its proxy to its records, one per phase that it lasted.
	faults  map[faultKey][]int
	traces  traceIndex
	workers workerLog
}

type faultKey struct{ proxy, id string }

// source is one proxy process.
type source struct {
	proxy, replica string
	offset         time.Duration
	// open has the calls that have not ended, by the proxy's own IDs.
	open map[uint64]*openCall
	// unseen are the reasons that it has given for calls that it cannot see.
	unseen []string
}

type openCall struct {
	history.Call
	// index is its position in the history's calls.
	index int
	// copiedAt is the recorder's count of inspections when Trouble was last copied.
	copiedAt int
}

func newCallLog(r *Recorder) callLog {
	return callLog{
		recorder: r, keySeed: maphash.MakeSeed(), faults: map[faultKey][]int{},
		workers: workerLog{ids: map[history.Worker]int{}, connections: map[string][]int32{}},
	}
}

// Observer returns the observer for one proxy process. offset is added to the times that it reports.
func (r *Recorder) Observer(proxy, replica string, offset time.Duration) func(faultproxy.Call) {
	from := &source{proxy: proxy, replica: replica, offset: offset, open: map[uint64]*openCall{}}
	observed := &observedRequests{recorder: r, source: from, open: map[uint64]history.Request{}}
	return func(call faultproxy.Call) {
		observed.note(&call)
		r.Update(func(h *history.History) { r.calls.note(h, from, &call) })
	}
}

// BeginFault records a fault that is about to be applied under this ID on its proxy.
func (r *Recorder) BeginFault(idOnProxy string, fault history.Fault) {
	fault.Start, fault.Description = r.Now(), r.Redact(fault.Description)
	r.Update(func(h *history.History) {
		fault.ID = len(h.Faults) + 1
		key := faultKey{fault.Proxy, idOnProxy}
		r.calls.faults[key] = append(r.calls.faults[key], fault.ID)
		fault.Identity = r.calls.faults[key][0]
		h.Faults = append(h.Faults, fault)
	})
}

// EndFaults records that all faults that began before this time have been lifted.
func (r *Recorder) EndFaults(begunBefore history.Time) {
	end := r.Now()
	r.Update(func(h *history.History) {
		for i := range h.Faults {
			if fault := &h.Faults[i]; fault.End == 0 && fault.Start < begunBefore {
				fault.End = end
			}
		}
	})
}

// EndFaultsExcept records that all faults have been lifted but those that were kept.
func (r *Recorder) EndFaultsExcept(kept func(proxy, idOnProxy string) bool) {
	end := r.Now()
	r.Update(func(h *history.History) {
		for key, records := range r.calls.faults {
			if fault := &h.Faults[records[len(records)-1]-1]; fault.End == 0 && !kept(key.proxy, key.id) {
				fault.End = end
			}
		}
	})
}

func (r *Recorder) on(source *source, t time.Time) history.Time {
	if t.IsZero() {
		return 0
	}
	return r.At(t) + source.offset
}

func (l *callLog) note(h *history.History, source *source, call *faultproxy.Call) {
	if call.Unseen != "" {
		l.noteUnseen(h, source, call)
		return
	}
	record, known := source.open[call.ID]
	if !known {
		record = &openCall{index: h.AllCalls().Len(), Call: history.Call{
			Conn: call.Conn, Worker: l.workers.of(source.proxy, call.Conn), Reused: call.Reused, Start: l.recorder.on(source, call.Start),
		}}
		source.open[call.ID] = record
	}
	record.Requests, record.TracedOnly = l.requestsNamed(h, call)
	if !known {
		record.Head = l.head(source, call, record.Requests)
		if key := cmp.Or(call.Header.Get("Idempotency-Key"), call.Header.Get("X-Idempotency-Key")); key != "" {
			record.IdempotencyKey = maphash.String(l.keySeed, key) | 1
		}
	}
	record.BodyHash, record.Forwarded = call.BodyHash, !call.Forwarded.IsZero()
	record.Status = int16(statusOf(call, call.Status, call.GRPC))
	record.UpstreamStatus = int16(statusOf(call, call.UpstreamStatus, call.UpstreamGRPC))
	if call.Statement != nil {
		record.Transaction, record.Effect = call.Statement.Transaction, history.Effect(call.Effect)
	}
	record.Outcome = history.CallOpen
	if outcome, ended := callEnds[call.Outcome]; ended {
		record.Outcome, record.End = outcome, l.recorder.on(source, call.End)
	}
	l.noteTrouble(h, source, call, record)
	h.AllCalls().Put(record.index, record.Call)
	if call.Stage == faultproxy.Ended {
		delete(source.open, call.ID)
		for _, watch := range l.recorder.idWatches {
			if watch.proxy == source.proxy && record.UpstreamStatus/100 == 2 {
				watch.noteCall(h, call, record)
			}
		}
	}
}

// noteUnseen opens a gap that lasts to the end of the run, once for each reason.
func (l *callLog) noteUnseen(h *history.History, source *source, call *faultproxy.Call) {
	if slices.Contains(source.unseen, call.Unseen) {
		return
	}
	source.unseen = append(source.unseen, call.Unseen)
	h.Gaps = append(h.Gaps, history.Gap{
		Proxy: source.proxy, Replica: source.replica, Reason: call.Unseen,
		Span: history.Span{Start: l.recorder.on(source, call.Start)},
	})
}

// callEnds lacks Shutdown: a call that the proxy's own end cut off says nothing about the caller.
var callEnds = map[faultproxy.Outcome]history.CallEnd{
	faultproxy.Completed:     history.CallAnswered,
	faultproxy.HungUp:        history.CallerLeft,
	faultproxy.Dropped:       history.CallDropped,
	faultproxy.UpstreamError: history.UpstreamError,
	faultproxy.Rejected:      history.UpstreamError,
}

// statusOf ignores the 200 that begins every gRPC answer, since only the code tells how it went.
func statusOf(call *faultproxy.Call, status int, code faultproxy.Code) int {
	switch {
	case code != "":
		return GRPCStatus(code)
	case call.Protocol == faultproxy.GRPC && status == 200:
		return 0
	}
	return status
}

// GRPCStatus is the HTTP status that google.rpc.Code gives for a gRPC code.
func GRPCStatus(code faultproxy.Code) int {
	statuses := [...]int{200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401}
	if n := code.Number(); n >= 0 && n < len(statuses) {
		return statuses[n]
	}
	return 500
}

func (l *callLog) requestsNamed(h *history.History, call *faultproxy.Call) (requests []int, tracedOnly bool) {
	tracedOnly = true
	for _, token := range call.Markers {
		request, traced, ok := l.recorder.parse(token)
		if !ok || request < 1 || request > h.AllRequests().Len() {
			continue
		}
		tracedOnly = tracedOnly && traced
		if !slices.Contains(requests, request) {
			requests = append(requests, request)
		}
	}
	if requests == nil {
		requests = l.traces.find(call.Header)
	}
	return requests, tracedOnly && requests != nil
}

func (l *callLog) noteTrouble(h *history.History, source *source, call *faultproxy.Call, record *openCall) {
	if len(call.Hits) == 0 && len(call.Holds) == 0 && call.RetryAfter == 0 && call.Cause == "" && call.ErrorCode == "" {
		return
	}
	trouble := record.ownTrouble(l.recorder.inspections)
	trouble.RetryAfter, trouble.Error = call.RetryAfter, l.recorder.Redact(call.Cause)
	trouble.Code = call.ErrorCode
	blame := func(id string, at time.Time) {
		fault := l.faultAt(h, faultKey{source.proxy, id}, l.recorder.on(source, at))
		if fault != 0 && !slices.Contains(trouble.Faults, fault) {
			trouble.Faults = append(trouble.Faults, fault)
		}
	}
	for _, hit := range call.Hits {
		blame(hit.Fault, hit.Time)
	}
	for _, hold := range call.Holds {
		blame(hold.Fault, hold.Start)
		trouble.Holds = mergeHold(trouble.Holds, history.Hold{
			Span:     history.Span{Start: l.recorder.on(source, hold.Start), End: cmp.Or(l.recorder.on(source, hold.Released), record.End)},
			Released: !hold.Released.IsZero(),
		})
	}
}

// ownTrouble returns a Trouble that no snapshot has. It copies only after an inspection, since a connection can have
// very many holds.
func (c *openCall) ownTrouble(inspections int) *history.Trouble {
	switch {
	case c.Trouble == nil:
		c.Trouble = &history.Trouble{}
	case c.copiedAt != inspections:
		c.Trouble = new(*c.Trouble)
		c.Trouble.Holds = slices.Clone(c.Trouble.Holds)
	}
	c.copiedAt = inspections
	return c.Trouble
}

// mergeHold is needed because a proxy reports only the latest holds of a long-lived connection.
func mergeHold(holds []history.Hold, hold history.Hold) []history.Hold {
	switch last := len(holds) - 1; {
	case last < 0 || holds[last].Start < hold.Start:
		return append(holds, hold)
	case holds[last].Start == hold.Start:
		holds[last] = hold
	}
	return holds
}

// faultAt is the record of the fault that was current at that time, or 0 for somebody else's fault.
func (l *callLog) faultAt(h *history.History, key faultKey, at history.Time) int {
	current := 0
	for _, id := range l.faults[key] {
		if current == 0 || h.Faults[id-1].Start <= at {
			current = id
		}
	}
	return current
}
