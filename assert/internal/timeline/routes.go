package timeline

import (
	"hash/maphash"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/chaos/chaos/assert/history"
)

// route is a method and a path without its ids.
type route struct {
	// background means that those of its calls that name no request are not made for any: health checks, or the
	// calls of other clients.
	background bool
}

type routeTable struct {
	lane   *Lane
	filter Filter
	byHead map[*history.Head]int32
	byName map[string]int32
}

// of returns None for a call that the filter leaves out.
func (t *routeTable) of(head *history.Head) int32 {
	id, known := t.byHead[head]
	if known {
		return id
	}
	if id = None; t.filter.Matches == nil || t.filter.Matches(head) {
		name := routeName(head)
		if id, known = t.byName[name]; !known {
			id = int32(len(t.lane.routes))
			t.byName[name], t.lane.routes = id, append(t.lane.routes, route{})
		}
	}
	if len(t.byHead) < MaxMemo {
		t.byHead[head] = id
	}
	return id
}

func routeName(head *history.Head) string {
	if head.GRPC {
		return head.Path
	}
	path, _, _ := strings.Cut(head.Path, "?")
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if strings.ContainsFunc(segment, unicode.IsDigit) {
			segments[i] = "*"
		}
	}
	return head.Method + " " + strings.Join(segments, "/")
}

// findBackground judges a route by the baseline, or by the whole run if the baseline lacks it.
func (l *Lane) findBackground() {
	type tally struct{ named, nameless, alone int }
	inBaseline, inRun := make([]tally, len(l.routes)), make([]tally, len(l.routes))
	flight := l.Flight(Always, l.Direct(), nil)
	for pos, call := range l.Begun(Always) {
		t := &inRun[l.Links[pos].Route]
		if l.Baseline.Has(call.Start) {
			t = &inBaseline[l.Links[pos].Route]
		}
		if l.named(call) != None {
			t.named++
		} else if t.nameless++; flight.LastEnd(call.Start) < call.Start {
			t.alone++
		}
	}
	allCarryIDs := !slices.ContainsFunc(l.traffic, func(t history.Traffic) bool {
		return t.Kind == history.CommandTraffic || t.Kind == history.ObservedTraffic || t.Kind == history.BrowserTraffic
	})
	for id, t := range inBaseline {
		seen := t.named+t.nameless > 0
		if !seen {
			t = inRun[id]
		}
		others := seen && t.named > 0 && t.nameless > 0 && allCarryIDs && len(l.traffic) == 1
		l.routes[id].background = others || t.alone > 0 && t.alone*2 >= t.nameless
		l.noisy = l.noisy || seen && !l.routes[id].background && t.alone*50 > t.nameless
	}
}

var printSeed = maphash.MakeSeed()

// Print is equal for calls with the same method, path and body.
func Print(call *history.Call) uint64 {
	type identity struct {
		method, path string
		body         uint64
	}
	return maphash.Comparable(printSeed, identity{call.Method, call.Path, call.BodyHash})
}

// findReplays follows Go's transport, which at once repeats a harmless call that is cut on a reused connection.
func (l *Lane) findReplays() {
	type sameCall struct {
		print uint64
		owner int32
	}
	cut := map[sameCall][]Time{}
	for pos, call := range l.Begun(Always) {
		replayable := call.Reused && call.Status == 0 && (Safe(call.Method) || call.IdempotencyKey != 0) &&
			(call.Outcome == history.CallDropped || call.Outcome == history.UpstreamError)
		if len(cut) == 0 && !replayable {
			continue
		}
		key := sameCall{Print(call), l.named(call)}
		ends := cut[key]
		for len(ends) > 0 && call.Start-ends[0]-l.Stalled(Span{ends[0], call.Start}) > Blur {
			ends = ends[1:]
		}
		if len(ends) > 0 && ends[0] <= call.Start+Blur {
			l.Links[pos].Replay, ends = true, ends[1:]
		}
		if replayable {
			ends = append(ends, call.End)
		}
		if cut[key] = ends; len(ends) == 0 {
			delete(cut, key)
		}
	}
}

// Safe reports whether a method only reads.
func Safe(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions || method == http.MethodTrace
}

// Write reports whether repeating a call could change the outcome.
func Write(call *history.Call) bool {
	return call.Method != "" && !Safe(call.Method) && call.Method != http.MethodPut && call.Method != http.MethodDelete &&
		call.Method != http.MethodConnect
}
