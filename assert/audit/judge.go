package audit

import (
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
)

// Reader reads an audit, also one that is still going. It keeps what cannot change any more, so give it only later
// states of one history. The zero value is usable.
type Reader struct {
	// Expect are the scenario's checks, one of which a search tries to break.
	Expect []assert.Expectation
	Accept []Acceptance

	readings []*reading
	// surveyed means that the baseline is over.
	surveyed bool
}

// reading is what is known of a subject.
type reading struct {
	expect []assert.Expectation
	// healthy is the subject as the baseline showed it, and latest with what the steps before next have added.
	healthy, latest *subject
	next            int
	pairs           []Pair
}

func (r *Reader) survey(h *history.History) {
	if r.surveyed {
		return
	}
	r.readings = nil
	for _, s := range survey(h) {
		r.readings = append(r.readings, &reading{expect: r.Expect, healthy: s, latest: s})
	}
	r.surveyed = slices.ContainsFunc(h.Audit.Steps, func(step history.Step) bool { return step.Proxy != "" && step.Purpose != history.StepUse })
}

// Report tells what the history has shown so far. The history must have an Audit.
func (r *Reader) Report(h *history.History) Report {
	h = inMemory(h)
	report := Report{
		Version: Version, Kind: Kind, Name: h.Name, Seed: h.Seed, Start: h.Start, Duration: Duration(h.End), Ending: h.Ending, Reason: h.Reason,
		Dependencies: []Dependency{}, Notes: slices.Clone(h.Audit.Notes), Leftovers: h.Leftovers,
	}
	r.survey(h)
	steps := h.Audit.Steps
	for _, reading := range r.readings {
		if slices.ContainsFunc(steps[reading.next:], reading.healthy.owns) {
			reading.pairs = nil
			reading.latest = reading.healthy.read(h, reading)
		}
		reading.next = max(len(steps)-1, 0) // The last step may be running.
		report.Pairs = append(report.Pairs, reading.pairs...)
	}
	for _, d := range h.Audit.Dependencies {
		report.Dependencies = append(report.Dependencies, r.describe(d))
	}
	for _, proxy := range h.Proxies {
		if len(proxy.Replicas) > 1 {
			report.Notes = append(report.Notes, fmt.Sprintf("%s has %d replicas, whose limits are seen added together.", proxy.Name, len(proxy.Replicas)))
		}
	}
	report.Findings = slices.Concat(findCrash(h), report.find())
	report.accept(r.Accept)
	return report
}

func (r *Reader) describe(d history.Dependency) Dependency {
	described := Dependency{Name: d.Proxy, TCP: d.Protocol == "tcp", Stub: d.Stub, Protocol: d.Protocol, Store: d.Store, Uses: []Use{}}
	for _, reading := range r.readings {
		switch s := reading.latest; {
		case s.dependency.Proxy == d.Proxy:
			described.Uses = append(described.Uses, s.Use)
		case slices.Contains(s.members(), d.Proxy):
			described.PartOf = s.dependency.Proxy
		}
	}
	return described
}

// inMemory copies the records out of an archive. An audit has few, and reads each of them many times.
func inMemory(h *history.History) *history.History {
	if h.Archive == nil {
		return h
	}
	loaded := *h
	loaded.Archive = nil
	for _, stored := range h.AllRequests().From(0) {
		request := *stored
		request.Response = request.Response.Whole()
		loaded.Requests = append(loaded.Requests, request)
	}
	for _, call := range h.AllCalls().From(0) {
		loaded.Calls = append(loaded.Calls, *call)
	}
	return &loaded
}
