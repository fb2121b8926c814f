package trace

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

const ms = time.Millisecond

// outage has so many requests, evenly spaced, with one call each in its first half. In the second half each
// request makes two attempts of 100ms, 50ms apart, and then serves the usual answer without them.
func outage(requests int, apart time.Duration, forwardsID bool) *history.History {
	half := time.Duration(requests/2) * apart
	faulted := history.Span{Start: half, End: 2*half + time.Second}
	h := &history.History{
		End: faulted.End, Ending: history.Completed,
		Proxies: []history.Proxy{{Name: "payments"}}, Traffic: []history.Traffic{{Name: "checkout", Kind: history.HTTPTraffic}},
		Phases: []history.Phase{{Name: "healthy", Span: history.Span{End: half}, Baseline: true}, {Name: "outage", Span: faulted}},
		Faults: []history.Fault{{ID: 1, Phase: "outage", Proxy: "payments", Effects: []string{"error"}, Span: faulted}},
	}
	head, paid := &history.Head{Proxy: "payments", Method: http.MethodGet, Path: "/rates"}, &history.Response{Status: http.StatusOK, Body: "paid"}
	for i := range requests {
		due := time.Duration(i) * apart
		request := history.Request{ID: i + 1, Traffic: "checkout", Due: due, Sent: due, End: due + 5*ms, Outcome: history.Answered, Response: paid}
		call := history.Call{Head: head, Start: due + ms, End: due + 4*ms, Outcome: history.CallAnswered, Status: http.StatusOK}
		if forwardsID {
			call.Requests = []int{request.ID}
		}
		if due >= half {
			call.End, call.Status, call.Trouble = call.Start+100*ms, http.StatusServiceUnavailable, &history.Trouble{Faults: []int{1}}
			h.Calls = append(h.Calls, call)
			call.Start, call.End, request.End = call.End+50*ms, call.End+150*ms, due+255*ms
		}
		h.Requests, h.Calls = append(h.Requests, request), append(h.Calls, call)
	}
	slices.SortStableFunc(h.Calls, func(a, b history.Call) int { return cmp.Compare(a.Start, b.Start) })
	return h
}

func TestARequestHasItsAttemptsAndPauses(t *testing.T) {
	for want, forwardsID := range map[Link]bool{ByID: true, ByTiming: false} {
		reader := NewReader(outage(40, time.Second, forwardsID))
		got := reader.Request(30)
		var told []string
		for _, call := range got.Calls {
			told = append(told, fmt.Sprintf("%d of %d after %v by %s", call.Attempt, call.Attempts, call.Pause.End-call.Pause.Start, call.Link))
		}
		if !slices.Equal(told, []string{"1 of 2 after 0s by " + string(want), "2 of 2 after 50ms by " + string(want)}) {
			t.Fatalf("the calls are %q", told)
		}
		if fromCall := reader.Call(got.Calls[1].Index); !reflect.DeepEqual(fromCall, got) {
			t.Errorf("its retry leads to %+v", fromCall)
		}
		if healthy, found := reader.Healthy(30); !found || healthy >= 20 {
			t.Errorf("the healthy request is %d, %v", healthy, found)
		}
	}
}

func TestACallIsNeverGivenToTheWrongRequest(t *testing.T) {
	const apart = 20 * ms
	h := outage(200, apart, false)
	reader, doubtful := NewReader(h), 0
	for i := 100; i < 200; i++ {
		for _, call := range reader.Request(i).Calls {
			if after := call.Start - h.Requests[i].Due; call.Link == Possibly {
				doubtful++
			} else if after != ms && after != 151*ms {
				t.Fatalf("request %d was given a call that began %v after it", i, after)
			}
		}
	}
	if doubtful == 0 {
		t.Error("no call is in doubt, although requests overlap and no id is forwarded")
	}
}

func TestALongRunGivesTheSameTraces(t *testing.T) {
	h := outage(6000, 10*ms, true)
	whole, inStretches := NewReader(h), &Reader{h: h, long: true}
	for _, i := range []int{5999, 0, 4500, 2999, 3000} {
		if got, want := inStretches.Request(i), whole.Request(i); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if len(inStretches.latest.RequestIndexes) > len(h.Requests)/2 {
			t.Errorf("%d requests were read to follow one", len(inStretches.latest.RequestIndexes))
		}
	}
	for i := range h.Requests {
		if got := inStretches.FellBack(i); got != (i >= 3000) {
			t.Fatalf("request %d fell back: %v", i, got)
		}
	}
}
