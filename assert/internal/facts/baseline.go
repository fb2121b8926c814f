package facts

import (
	"strings"
	"time"
	"unicode"

	"github.com/chaos/chaos/assert/history"
)

// Baseline is how one traffic was answered before anything was injected.
type Baseline struct {
	// Errors of the Requests were not served.
	Requests, Errors int
	// Times are how long the served requests took.
	Times Durations
	// Fast is the longest time that is still like the baseline's.
	Fast time.Duration

	statuses map[int]bool
	// bodies counts the bodies that were read, and words those that have each word.
	bodies int
	words  map[string]int
	// constantWords are in every body. If some word came only once, words vary, and new ones are to be expected.
	constantWords int
	wordsVary     bool
	alike         map[*history.Response]bool
}

const (
	// enoughBodies show the wording of a traffic's answers; more would only take time.
	enoughBodies = 1000
	// fastMargin is what scheduling on a shared machine can add to an answer that takes no time.
	fastMargin = 50 * time.Millisecond
)

// Baseline describes the traffic's answers in the baseline phases.
func (t *Traffic) Baseline() *Baseline {
	if t.baseline != nil {
		return t.baseline
	}
	b := &Baseline{statuses: map[int]bool{}, words: map[string]int{}, alike: map[*history.Response]bool{}}
	var times []time.Duration
	bodies := map[string]int{}
	for request := range t.run.DueIn(t.run.Baseline, t.run.Select(t.Name)) {
		if request.Outcome == Pending {
			continue
		}
		b.Requests++
		if !request.Served() {
			b.Errors++
			continue
		}
		times = append(times, request.Took)
		b.statuses[request.Response.Status] = true
		if len(times) > enoughBodies {
			continue
		}
		if response := request.Response.Whole(); !response.Partial {
			bodies[response.Body]++
		}
	}
	b.Times = Sorted(times)
	// The slowest tenth is left out, since the first requests warm the target up.
	b.Fast = b.Times.Quantile(0.9)*3/2 + fastMargin
	b.learnWording(bodies)
	t.baseline = b
	return b
}

func (b *Baseline) learnWording(bodies map[string]int) {
	for body, n := range bodies {
		b.bodies += n
		for word := range wordsOf(body) {
			b.words[word] += n
		}
	}
	for _, n := range b.words {
		switch n {
		case b.bodies:
			b.constantWords++
		case 1:
			b.wordsVary = true
		}
	}
}

// readsAlike reports whether a body has every word that all the baseline's had and, unless their words varied, no other.
func (b *Baseline) readsAlike(body string) bool {
	constant := 0
	for word := range wordsOf(body) {
		switch n := b.words[word]; {
		case n == b.bodies:
			constant++
		case n == 0 && !b.wordsVary:
			return false
		}
	}
	return constant == b.constantWords
}

// wordsOf leaves out whatever has a digit or could be a hexadecimal id, so that ids, counters and times may differ.
func wordsOf(body string) map[string]bool {
	found := map[string]bool{}
	apart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	for word := range strings.FieldsFuncSeq(body, apart) {
		if !strings.ContainsFunc(word, unicode.IsDigit) && strings.Trim(word, "abcdefABCDEF-_") != "" {
			found[word] = true
		}
	}
	return found
}

// Fast reports whether it took no longer than the requests of the baseline.
func (r *Request) Fast() bool { return r.Took <= r.Traffic.Baseline().Fast }

// UsualStatus reports whether it was served with a status that the baseline had.
func (r *Request) UsualStatus() bool {
	return r.Answered() && r.Traffic.Baseline().statuses[r.Response.Status]
}

// Usual reports whether its answer is like the baseline's, in its status and its words.
func (r *Request) Usual() bool {
	b := r.Traffic.Baseline()
	if usual := r.UsualStatus(); !usual || b.bodies == 0 {
		return usual
	}
	alike, known := b.alike[r.Response]
	if !known {
		response := r.Response.Whole()
		alike = response.Partial || b.readsAlike(response.Body)
		if len(b.alike) < MaxMemo {
			b.alike[r.Response] = alike
		}
	}
	return alike
}

// heldUp reports whether something kept it waiting. A request that is answered just as in the baseline, while a call
// is stalled, did not wait for that call.
func (r *Request) heldUp() bool {
	times, took := r.Traffic.Baseline().Times, r.Life().Length()
	margin := ClockSlack + times.Median()/10
	usualTime := took >= times.Quantile(0.1)-margin && took <= times.Quantile(0.9)+margin
	return took >= ClockSlack && (!usualTime || !r.UsualStatus())
}
