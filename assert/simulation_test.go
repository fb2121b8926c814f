package assert

import (
	"cmp"
	"container/heap"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// design is how a simulated target is built. Zero turns a defence off.
type design struct {
	timeout           time.Duration
	attempts          int
	backoff           time.Duration
	doubles, jitter   bool
	threshold, probes int
	cooldown          time.Duration
	limit             int
	// key sends an idempotency key, and stale the whole budget with every attempt.
	forwards, key, stale bool
}

// weather is what the simulated target is put through: a baseline, an outage and a recovery.
type weather struct {
	gap time.Duration
	// hang holds every call. Otherwise each fails after slow.
	hang bool
	slow time.Duration
	// length is that of the outage and of the recovery. Zero is simulatedPhase.
	length time.Duration
}

const (
	simulatedBudget = 10 * time.Second
	simulatedPhase  = 6 * time.Second
)

// simulation plays a target event by event, with a little noise on each step.
type simulation struct {
	*story
	design
	weather
	random *rand.Rand
	now    history.Time
	events events

	inFlight, failures, probing, generation int
	// openUntil is 0 while the breaker is closed.
	openUntil history.Time
}

type event struct {
	at history.Time
	do func()
}

type events []event

func (e events) Len() int           { return len(e) }
func (e events) Less(i, j int) bool { return e[i].at < e[j].at }
func (e events) Swap(i, j int)      { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)        { *e = append(*e, x.(event)) }
func (e *events) Pop() (x any) {
	x, *e = (*e)[len(*e)-1], (*e)[:len(*e)-1]
	return x
}

func simulate(d design, w weather, random *rand.Rand) *story {
	s := &simulation{story: emptyStory(), design: d, weather: w, random: random}
	s.story.forwards = d.forwards
	arrive := func(v visit) { s.after(v.record().Due, func() { s.attempt(v, 1) }) }
	s.phase("healthy", 2*time.Second).every(w.gap, arrive)
	s.phase("outage", cmp.Or(w.length, simulatedPhase), map[bool]string{true: "hang", false: "error"}[w.hang]).every(w.gap, arrive)
	s.phase("recovery", cmp.Or(w.length, simulatedPhase)).every(w.gap, arrive)
	for s.events.Len() > 0 {
		next := heap.Pop(&s.events).(event)
		s.now = next.at
		next.do()
	}
	return s.story
}

func (s *simulation) after(wait time.Duration, do func()) {
	heap.Push(&s.events, event{s.now + wait + time.Duration(s.random.Int64N(int64(ms))), do})
}

func (s *simulation) attempt(v visit, n int) {
	age := s.now - v.record().Due
	probe := s.openUntil != 0
	if probe && (s.now < s.openUntil || s.probing >= s.probes) || s.limit > 0 && s.inFlight >= s.limit {
		v.answer(age+ms/4, 503, "refused")
		return
	}
	s.inFlight++
	if probe {
		s.probing++
	}
	took, ok := s.call(v, age)
	generation := s.generation
	s.after(took, func() {
		s.inFlight--
		if generation == s.generation {
			s.tellBreaker(ok)
		}
		switch age := s.now - v.record().Due; {
		case ok:
			v.answer(age+ms/4, 200, "done")
		case n >= s.attempts:
			v.answer(age+ms/4, 502, "failed")
		default:
			s.after(s.pause(n), func() { s.attempt(v, n+1) })
		}
	})
}

func (s *simulation) call(v visit, age time.Duration) (took time.Duration, ok bool) {
	outage := s.Phases[1].Span
	var call *history.Call
	switch left := outage.End - s.now; {
	case s.now < outage.Start || left <= 0:
		took, ok = 2*ms, true
		call = v.call(age, age+took, 200)
	case !s.hang:
		took = s.slow
		call = v.errs(age, age+took, 503)
		call.Trouble.Holds = []history.Hold{{Span: history.Span{Start: call.Start, End: call.End}, Released: true}}
	case s.timeout > 0 && s.timeout < left:
		took = s.timeout
		call = v.errs(age, age+took+s.noticed(), 0)
		call.Outcome, call.Trouble.Holds = history.CallerLeft, []history.Hold{{Span: history.Span{Start: call.Start, End: call.End}}}
	default:
		took, ok = left+2*ms, true
		call = v.call(age, age+took, 200)
		call.Trouble = &history.Trouble{Faults: []int{1}, Holds: []history.Hold{{Span: history.Span{Start: call.Start, End: outage.End}, Released: true}}}
	}
	left := simulatedBudget - age
	if s.stale {
		left = simulatedBudget
	}
	call.Method, call.Header = http.MethodPost, http.Header{"X-Request-Timeout-Ms": {strconv.FormatInt(left.Milliseconds(), 10)}}
	if s.key {
		call.IdempotencyKey = uint64(v.id)
	}
	return took, ok
}

// noticed is how late the proxy sees a caller leave.
func (s *simulation) noticed() time.Duration { return time.Duration(s.random.Int64N(int64(3 * ms))) }

func (s *simulation) tellBreaker(ok bool) {
	s.failures++
	if ok {
		s.failures = 0
	}
	switch {
	case ok && s.openUntil != 0:
		s.openUntil, s.probing, s.generation = 0, 0, s.generation+1
	case !ok && (s.openUntil != 0 || s.failures == s.threshold):
		s.openUntil, s.probing, s.generation = s.now+s.cooldown, 0, s.generation+1
	}
}

func (s *simulation) pause(n int) time.Duration {
	pause := s.backoff
	if s.doubles {
		pause <<= n - 1
	}
	if s.jitter {
		return time.Duration(s.random.Float64() * float64(pause))
	}
	return pause
}
