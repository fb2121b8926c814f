package spool

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
)

func TestTheLastAnswerOfALongRunStillDecidesACheck(t *testing.T) {
	// The bodies all differ, and are more than a run in memory keeps.
	const requests, gap = 60_000, time.Millisecond
	archive, release := New()
	defer release()
	h := &history.History{
		End: (requests + 1) * gap, Ending: history.Completed, Archive: archive,
		Phases: []history.Phase{{Name: "steady", Span: history.Span{Start: 1, End: (requests + 1) * gap}, Baseline: true}},
	}
	header, page := http.Header{"X-Policy": {strings.Repeat("strict ", 150)}}, strings.Repeat("text ", 400)
	for i := range requests {
		due, response := time.Duration(i)*gap+1, &history.Response{Status: http.StatusOK, Header: header, Body: page + strconv.Itoa(i)}
		archive.Requests.Put(i, history.Request{ID: i + 1, Traffic: "web", Due: due, Sent: due, End: due + gap/2, Outcome: history.Answered, Response: response})
	}
	for want, answer := range map[assert.Verdict]assert.Answer{
		assert.Pass: {Header: map[string]string{"X-Policy": "strict*"}, Contains: []string{"text"}},
		assert.Fail: {NotContains: []string{strconv.Itoa(requests - 1)}},
	} {
		if got := assert.Judge(h, []assert.Expectation{{Phase: "steady", Check: &assert.Responses{Answer: answer}}}); got.Verdict != want {
			t.Errorf("want %s, got %v", want, got.Results)
		}
	}
}
