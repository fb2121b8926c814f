package facts

import (
	"hash/maphash"
	"net/http"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// Wire is what the proxy saw of one call.
type Wire struct {
	*history.Head
	// Span is the time in which it was in flight, as far as that could be seen.
	Span
	// Content is equal for calls that ask for the very same thing.
	Content uint64
	// IdempotencyKey is a hash of that header's value, or 0 without one.
	IdempotencyKey uint64

	// Index is its position in the history's calls, and Worker the ID of the process that made it, or 0.
	Index, Worker int32
	// Status is what the caller was told and UpstreamStatus what the upstream said; 0 is nothing.
	Status, UpstreamStatus int16
	Ending                 CallEnding
	// Effect is what it changed in the end. For a write in a transaction, that depends on the commit.
	Effect Effect
	// HitBy has the effects of the faults that hit it, and Hit tells whether any did.
	HitBy Effects
	Hit   bool
	// Succeeded means that the caller got the dependency's own answer, and that this was no sign of trouble.
	// Troubled means that a fault hit it, or that it failed by itself. A delayed call can be both.
	Succeeded, Troubled bool
	// Forwarded means that it was sent to the upstream, and TracedOnly that it names requests in trace headers alone.
	Forwarded, TracedOnly bool

	reused bool
	// named is the ID of the first request that it names, or 0, and alsoNamed are those of any others.
	named     int32
	alsoNamed *[]int
	trouble   *history.Trouble
	// session is set for a statement to a database.
	session *session
}

// CallEnding tells how a call ended.
type CallEnding uint8

// The ways in which a call ends.
const (
	StillOpen      CallEnding = iota // when the recording stopped
	Completed                        // by an answer from the upstream or a fault
	CallerLeft                       // the caller hung up or cancelled
	Cut                              // by a fault
	UpstreamFailed                   // the upstream was unreachable or broke off
)

// Effect tells whether a call changed anything.
type Effect uint8

// The effects of a call.
const (
	EffectUnknown Effect = iota
	Applied
	NoEffect
)

var (
	callEndings = map[history.CallEnd]CallEnding{
		history.CallAnswered: Completed, history.CallerLeft: CallerLeft, history.CallDropped: Cut, history.UpstreamError: UpstreamFailed,
	}
	callEffects = map[history.Effect]Effect{history.Applied: Applied, history.NoEffect: NoEffect}
	contentSeed = maphash.MakeSeed()
)

func newWire(record *history.Call, index int) Wire {
	w := Wire{
		Head: record.Head, Span: Span{record.Start, max(record.Start, record.End)}, IdempotencyKey: record.IdempotencyKey,
		Index: int32(index), Worker: int32(record.Worker), Status: record.Status, UpstreamStatus: record.UpstreamStatus,
		Ending: callEndings[record.Outcome], Effect: callEffects[record.Effect], Forwarded: record.Forwarded,
		TracedOnly: record.TracedOnly, reused: record.Reused, trouble: record.Trouble,
	}
	if len(record.Requests) > 0 {
		w.named = int32(record.Requests[0])
	}
	if len(record.Requests) > 1 {
		w.alsoNamed = new(slices.Clone(record.Requests[1:]))
	}
	if record.Head == nil {
		return w
	}
	type content struct {
		asked string
		body  uint64
	}
	w.Content = maphash.Comparable(contentSeed, content{record.Asked(), record.BodyHash})
	if record.Statement != nil {
		w.session = &session{conn: record.Conn, transaction: record.Transaction}
	}
	return w
}

// overdueAfter is how long a call may go without the start of an answer before that counts as trouble. Healthy
// dependencies answer well within it.
const overdueAfter = time.Second

// settle works out what depends on the rest of the history.
func (r *Run) settle(w *Wire, faults []Fault) {
	if w.Ending == StillOpen || w.To > r.End && len(r.SerialRuns) > 0 {
		w.Ending, w.To = StillOpen, r.lastSeen(w)
	}
	if w.trouble != nil {
		for _, id := range w.trouble.Faults {
			w.Hit = true
			if id >= 1 && id <= len(faults) {
				w.HitBy |= faults[id-1].Does
				faults[id-1].hit = true
			}
		}
	}
	opaque := w.session == nil && r.ProxyNamed(w.Proxy).TCP || w.session != nil && w.Role() == history.Opaque
	whole := w.Ending == Completed || !w.Hit && w.Ending != UpstreamFailed
	w.Succeeded = whole && !w.HitBy.Has(Spoils) && (opaque || HealthyStatus(w.Status))
	switch {
	case w.Hit && w.HitBy != Graceful:
		w.Troubled = true
	case w.Role() == history.Wait && w.Status == 0:
		w.Troubled = w.Ending == UpstreamFailed
	case w.Ending == StillOpen:
		w.Troubled = w.Status == 0 && !opaque && w.Length() > overdueAfter
	default:
		w.Troubled = !w.Succeeded
	}
}

// HealthyStatus is false for the answers that clients retry and breakers count: 5xx, 408 and 429.
func HealthyStatus(status int16) bool {
	return status > 0 && status < http.StatusInternalServerError &&
		status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
}

// lastSeen is the end of the recording, or the earlier loss of the replica that an open call went through.
func (r *Run) lastSeen(w *Wire) Time {
	end := max(r.End, w.From)
	for _, gap := range r.Gaps {
		if gap.Proxy == w.Proxy && gap.Replica == w.Replica && gap.Start >= w.From {
			end = min(end, gap.Start)
		}
	}
	return end
}

// ProxyNamed returns the zero value for a proxy that the run did not have.
func (r *Run) ProxyNamed(name string) history.Proxy {
	for _, proxy := range r.Proxies {
		if proxy.Name == name {
			return proxy
		}
	}
	return history.Proxy{}
}

// CallsThrough returns every call through a proxy, in the order of their start.
func (r *Run) CallsThrough(proxy string) []*Wire {
	r.needRecords()
	return r.byProxy[proxy]
}

func (w *Wire) start() Time { return w.From }

// Holds are the times when a fault kept it waiting.
func (w *Wire) Holds() []history.Hold {
	if w.trouble == nil {
		return nil
	}
	return w.trouble.Holds
}

// RetryAfter is the wait that its answer asked for.
func (w *Wire) RetryAfter() time.Duration {
	if w.trouble == nil {
		return 0
	}
	return w.trouble.RetryAfter
}

// HasHeaders reports whether it is of a kind that can carry headers.
func (w *Wire) HasHeaders() bool { return w.Method != "" }

// InBody reports whether the start of its answer had reached the caller when it was held up.
func (w *Wire) InBody() bool {
	return w.HasHeaders() && w.Status != 0 && (w.HitBy.Has(Throttles) || w.Ending != Completed || w.HitBy.Has(Spoils|Hangs))
}

// upkeep reports whether it only opens or tends a session, and asks for nothing of its own.
func (w *Wire) upkeep() bool { return w.Role() == history.Login || w.Role() == history.Housekeeping }

// failedUpkeep reports whether it is upkeep that failed, and so may have kept the target from asking for its work.
func (w *Wire) failedUpkeep() bool { return w.upkeep() && !w.Succeeded }

// Preliminary reports whether it failed on the way to some work, and does not show which.
func (w *Wire) Preliminary() bool { return w.Role() == history.Connect || w.failedUpkeep() }

func (w *Wire) writes() bool { return w.Role() == history.Write || w.Role() == history.IdempotentWrite }

func (w *Wire) hasSession() bool { return w.session != nil }
