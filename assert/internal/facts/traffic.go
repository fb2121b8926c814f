package facts

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Traffic is one source of requests.
type Traffic struct {
	history.Traffic
	// Index is its position in [Run.Traffic] and in a [TrafficSet].
	Index int

	run      *Run
	baseline *Baseline
}

// TrafficSet chooses some of a run's traffic, by index.
type TrafficSet []bool

// Select chooses the named traffic, or all of it if there is no name. The name of a journey stands for its steps.
func (r *Run) Select(names ...string) TrafficSet {
	return r.SelectFunc(func(t *Traffic) bool {
		return len(names) == 0 || slices.Contains(names, t.Name) || t.Journey != "" && slices.Contains(names, t.Journey)
	})
}

// SelectFunc chooses the traffic that keep accepts.
func (r *Run) SelectFunc(keep func(*Traffic) bool) TrafficSet {
	set := make(TrafficSet, len(r.Traffic))
	for i, traffic := range r.Traffic {
		set[i] = keep(traffic)
	}
	return set
}

// Direct chooses the traffic whose requests are requests to the target. A run of a command is taken for one only
// where nothing observes what the command really sends.
func (r *Run) Direct() TrafficSet {
	observed := slices.ContainsFunc(r.Traffic, func(t *Traffic) bool { return t.Kind == history.ObservedTraffic })
	return r.SelectFunc(func(t *Traffic) bool { return !observed || t.Kind != history.CommandTraffic })
}

// Has reports whether the request is of chosen traffic.
func (s TrafficSet) Has(request *Request) bool { return s[request.trafficIndex] }

// And returns the traffic that is in both sets.
func (s TrafficSet) And(o TrafficSet) TrafficSet {
	both := slices.Clone(s)
	for i := range both {
		both[i] = s[i] && o[i]
	}
	return both
}

// Empty reports whether no traffic is chosen.
func (s TrafficSet) Empty() bool { return !slices.Contains(s, true) }
