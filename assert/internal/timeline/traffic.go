package timeline

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/likeness"
	"github.com/chaos/chaos/assert/internal/stats"
)

// Set chooses some of a run's traffic, by index.
type Set []bool

// Select chooses the named traffic, or all of it if there is no name.
func (r *Run) Select(names ...string) Set {
	set := make(Set, len(r.traffic))
	for kind, traffic := range r.traffic {
		set[kind] = len(names) == 0 || slices.Contains(names, traffic.Name)
	}
	return set
}

// And returns the traffic that is in both sets.
func (s Set) And(o Set) Set {
	both := slices.Clone(s)
	for kind := range both {
		both[kind] = s[kind] && o[kind]
	}
	return both
}

// Empty reports whether no traffic is chosen.
func (s Set) Empty() bool { return !slices.Contains(s, true) }

// Kind is the index of a request's traffic in a Set.
func (r *Run) Kind(request int32) int { return int(r.kind[request]) }

// TrafficOf describes the traffic with an index.
func (r *Run) TrafficOf(kind int) history.Traffic { return r.traffic[kind] }

// Direct chooses the traffic whose requests are requests to the target. A run of a command is taken for one only
// where nothing observes what the command really sends.
func (r *Run) Direct() Set {
	observed := slices.ContainsFunc(r.traffic, func(t history.Traffic) bool { return t.Kind == history.ObservedTraffic })
	set := r.Select()
	for kind, traffic := range r.traffic {
		set[kind] = !observed || traffic.Kind != history.CommandTraffic
	}
	return set
}

// Norm is how one traffic was answered in the baseline.
type Norm struct {
	Requests int
	// Errors counts the requests that were not served.
	Errors          int
	Median, Slowest time.Duration
	// Fast is the longest time that is still like the baseline's.
	Fast time.Duration

	statuses map[int]bool
	bodies   map[string]int
	wording  *likeness.Wording
	fits     map[*history.Response]bool
}

// These bound the memory that a run with ever different answers takes.
const (
	maxBodies = 1000
	// MaxMemo is the number of responses whose judgement is worth remembering.
	MaxMemo = 10_000
)

// Norm describes the baseline of a request's traffic.
func (r *Run) Norm(request int32) *Norm {
	kind := r.kind[request]
	if r.norms[kind] == nil {
		r.norms[kind] = r.learnNorm(r.Select(r.traffic[kind].Name))
	}
	return r.norms[kind]
}

func (r *Run) learnNorm(traffic Set) *Norm {
	n := &Norm{statuses: map[int]bool{}, bodies: map[string]int{}, fits: map[*history.Response]bool{}}
	var times []time.Duration
	for request := range r.DueIn(r.Baseline, traffic) {
		if r.Requests[request].Outcome == history.Pending {
			continue
		}
		if n.Requests++; !r.Served(request) {
			n.Errors++
			continue
		}
		response := r.Response(request)
		times = append(times, r.OwnTime(request))
		n.statuses[response.Status] = true
		if !response.Partial && len(times) <= maxBodies {
			n.bodies[response.Body]++
		}
	}
	sample := stats.Sort(times)
	n.Median, n.Slowest, n.Fast = sample.Median(), sample.Max(), sample.Quantile(0.9)*3/2+50*time.Millisecond
	return n
}

// OwnTime is how long a request was in flight while the runner was not stalled.
func (r *Run) OwnTime(request int32) time.Duration {
	life := r.Life(request)
	return life.Length() - r.Stalled(life)
}

// Fast reports whether a request took no longer than those of the baseline.
func (r *Run) Fast(request int32) bool { return r.OwnTime(request) <= r.Norm(request).Fast }

// UsualStatus reports whether a request was served with a status that the baseline had.
func (r *Run) UsualStatus(request int32) bool {
	return r.Answered(request) && r.Norm(request).statuses[r.Response(request).Status]
}

// Usual reports whether a request's answer is like the baseline's, in its status and its words.
func (r *Run) Usual(request int32) bool {
	n, response := r.Norm(request), r.Response(request)
	if usual := r.UsualStatus(request); !usual || response.Partial || len(n.bodies) == 0 {
		return usual
	}
	fits, known := n.fits[response]
	if !known {
		if n.wording == nil {
			n.wording = likeness.Learn(n.bodies)
		}
		if fits = n.wording.Fits(response.Body); len(n.fits) < MaxMemo {
			n.fits[response] = fits
		}
	}
	return fits
}

// HeldUp reports whether something kept a request waiting. One that is answered just as in the baseline, while its
// call is stalled, has sent that call off without waiting for it.
func (r *Run) HeldUp(request int32) bool {
	n, took := r.Norm(request), r.Life(request).Length()
	return took >= Blur && (!r.UsualStatus(request) || (took-n.Median).Abs() > Blur+n.Median/10)
}
