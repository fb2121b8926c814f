package record

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios/runner/internal/redact"
)

func TestAnswersThatDifferOnlyByIDAndDateShareARecord(t *testing.T) {
	r := New(redact.New(), nil)
	for i := range 2 {
		request := r.BeginRequest("home", 0)
		id := r.RequestID(request.ID)
		r.EndRequest(request, history.Response{Status: 200, Body: "order " + id, Header: http.Header{"Date": {strconv.Itoa(i)}, "X-Id": {id}, "Empty": {""}}})
	}
	h := r.Stop()
	if a, b := h.Requests[0].Response, h.Requests[1].Response; a != b || a.Body != "order ${request.id}" || len(a.Header) != 2 {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestCallsThatDifferOnlyInTheOrderOfHeadersShareAHead(t *testing.T) {
	r := New(redact.New(), nil)
	observe := r.Observer("payments", "", 0)
	observe(faultproxy.Call{ID: 1, Stage: faultproxy.Ended, Method: "GET", Header: "A: 1\r\nB: 2\r\n"})
	observe(faultproxy.Call{ID: 2, Stage: faultproxy.Ended, Method: "GET", Header: "B: 2\r\nA: 1\r\n"})
	if calls := r.Stop().Calls; calls[0].Head != calls[1].Head {
		t.Errorf("got %+v and %+v", calls[0].Head, calls[1].Head)
	}
}

func TestDistinctBodiesPastTheBudgetAreMarkedPartial(t *testing.T) {
	r := New(redact.New(), nil)
	defer r.Stop()
	page := strings.Repeat("x", 1<<20)
	answer := func(n int) *history.Response {
		return r.EndRequest(r.BeginRequest("home", 0), history.Response{Status: 200, Body: strconv.Itoa(n) + page}).Response
	}
	for n := range bodyBudget >> 20 {
		answer(n)
	}
	if late := answer(-1); !late.Partial || late.Body != "" || late.Status != 200 {
		t.Errorf("past the budget, %d bytes were kept and Partial is %v", len(late.Body), late.Partial)
	}
	if answer(0).Partial {
		t.Error("a body that is already known was dropped")
	}
}

func TestEqualHeadersAreKeptHoweverManyBodiesDiffer(t *testing.T) {
	r := New(redact.New(), nil)
	defer r.Stop()
	header := http.Header{"Content-Security-Policy": {strings.Repeat("x", 16<<10)}}
	for n := range 2 * headerBudget / (32 << 10) {
		response := r.EndRequest(r.BeginRequest("home", 0), history.Response{Status: 200, Header: header, Body: strconv.Itoa(n)}).Response
		if response.HeaderLost || len(response.Header) != 1 {
			t.Fatalf("the header of answer %d was lost", n)
		}
	}
}

func TestIDsOfAnotherRunAreNotOurs(t *testing.T) {
	ours, theirs := newIDs(), newIDs()
	if request, traced, ok := ours.parse(ours.Traceparent(255)[3:39]); request != 255 || !traced || !ok {
		t.Errorf("our trace id gave %d, %v, %v", request, traced, ok)
	}
	if _, _, ok := ours.parse(theirs.RequestID(255)); ok {
		t.Error("another run's id was taken for ours")
	}
}
