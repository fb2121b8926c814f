package facts

import (
	"iter"
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Limits bound how many records are in memory at once. Each counts requests, or calls where those are more.
type Limits struct {
	// Whole is the most that a history may have to be read at once.
	Whole int
	// Part is the length of a part of a longer one, and Margin what is read on either side of it.
	Part, Margin int
	// Baseline is how much of the end of the baseline each part is compared with.
	Baseline int
}

// DefaultLimits keep the facts at about the size of the rest of the process; a request with a call takes 600 bytes.
// A part still has ample evidence, and the baseline shows even a traffic that is a hundredth of the load.
var DefaultLimits = Limits{Whole: 50_000, Part: 20_000, Margin: 1_000, Baseline: 5_000}

// Reader gives the facts of a history of any length.
type Reader struct {
	// Run is the whole run, unless that is Long. Then it is an outline, which holds no requests or calls: DueIn, Load
	// and EachCall fetch them one at a time, and nothing else may ask for them.
	*Run
	Long bool

	source *history.History
	limits Limits
	whole  *Run
	// namedIn lists, for each block of requests, the blocks of calls in which one of them is named.
	namedIn map[int][]int
	// unnamedTrouble has the proxies through which a write that names no request met trouble.
	unnamedTrouble map[string]bool
}

// block is how many records share an entry of an index.
const block = 512

// NewReader goes through the history once. A run without requests is never long, since its calls are told apart by
// their content, however far apart they are.
func NewReader(h *history.History, limits Limits) *Reader {
	r := &Reader{source: h, limits: limits, namedIn: map[int][]int{}, unnamedTrouble: map[string]bool{}}
	requests := h.AllRequests().Len()
	r.Long = requests > 0 && max(requests, h.AllCalls().Len()) > limits.Whole
	if r.Long {
		r.readOutline()
	} else {
		r.Run = r.Whole()
	}
	return r
}

// Whole reads the whole run, which takes memory for each of its records.
func (r *Reader) Whole() *Run {
	if r.whole == nil {
		r.whole = Read(r.source)
	}
	return r.whole
}

func (r *Reader) readOutline() {
	var b Builder
	for _, request := range r.source.AllRequests().From(0) {
		b.numberOf(request.Traffic)
	}
	r.Run = b.Finish(r.source)
	r.outlineOf, r.serial, r.Faults = r.source, nil, nil

	faults := readFaults(r.source.Faults)
	for call := range r.fetchCalls(faults) {
		if r.byProxy[call.Proxy] == nil {
			r.byProxy[call.Proxy] = []*Wire{call} // Used asks for the first.
		}
		if call.Troubled && call.named == 0 && call.Role() != history.Read {
			r.unnamedTrouble[call.Proxy] = true
		}
		r.indexNames(call)
	}
	r.addFaults(faults, r.ownTime())
}

func (r *Reader) indexNames(call *Wire) {
	ids := []int{int(call.named)}
	if call.alsoNamed != nil {
		ids = append(ids, *call.alsoNamed...)
	}
	for _, id := range ids {
		blocks, own := r.namedIn[(id-1)/block], int(call.Index)/block
		if id != 0 && (len(blocks) == 0 || blocks[len(blocks)-1] != own) {
			r.namedIn[(id-1)/block] = append(blocks, own)
		}
	}
}

// ownTime leaves out the serial runs.
func (r *Run) ownTime() Span {
	if len(r.SerialRuns) > 0 {
		return Until(r.SerialRuns[0].Start)
	}
	return Always
}

// fetchCalls yields the calls of an outline, and notes in faults which of them hit one.
func (r *Run) fetchCalls(faults []Fault) iter.Seq[*Wire] {
	return func(yield func(*Wire) bool) {
		for index, record := range r.outlineOf.AllCalls().From(0) {
			if record.Head == nil || !r.ownTime().Has(record.Start) {
				continue
			}
			call := newWire(record, index)
			r.settle(&call, faults)
			if !yield(&call) {
				return
			}
		}
	}
}

// fetchRequests yields the chosen requests of an outline that were due in the span, whether they were sent or not.
func (r *Run) fetchRequests(s Span, chosen TrafficSet) iter.Seq[*Request] {
	numbers := map[string]uint16{}
	for _, traffic := range r.Traffic {
		numbers[traffic.Name] = uint16(traffic.Index)
	}
	return func(yield func(*Request) bool) {
		for index, record := range r.outlineOf.AllRequests().During(s.recorded()) {
			number := numbers[record.Traffic]
			if !s.Has(record.Due) || !chosen[number] {
				continue
			}
			request := newRequest(record, index, number)
			r.settleRequest(&request)
			if !yield(&request) {
				return
			}
		}
	}
}

// EachCall yields every call through a proxy.
func (r *Run) EachCall(proxy string) iter.Seq[*Wire] {
	if r.outlineOf == nil {
		return slices.Values(r.byProxy[proxy])
	}
	return where(r.fetchCalls(readFaults(r.outlineOf.Faults)), func(call *Wire) bool { return call.Proxy == proxy })
}

// needRecords keeps a mistake from passing for a run without requests or calls.
func (r *Run) needRecords() {
	if r.outlineOf != nil {
		panic("facts: an outline holds no requests or calls")
	}
}

func where[T any](all iter.Seq[T], keep func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for item := range all {
			if keep(item) && !yield(item) {
				return
			}
		}
	}
}

// recorded is the span in the history's terms, where an end of zero would mean none.
func (s Span) recorded() history.Span { return history.Span{Start: s.From, End: max(s.To, 1)} }
