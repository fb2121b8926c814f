package assert

import (
	"net/http"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// job adds a write that no request makes. In a phase with a fault it fails, and is repeated after each pause.
func (s *story) job(at time.Duration, body uint64, pauses ...time.Duration) {
	for _, pause := range append([]time.Duration{0}, pauses...) {
		at += pause
		call := history.Call{
			Head: &history.Head{Proxy: "db", Method: http.MethodPost, Path: "/write"}, BodyHash: body,
			Start: s.at(at), End: s.at(at), Outcome: history.CallAnswered, Status: 200,
		}
		if !s.last().Baseline {
			call.Status, call.Trouble = 503, &history.Trouble{Faults: []int{1}}
		}
		s.Calls = append(s.Calls, call)
	}
}

func TestRetriesJudgesWorkInTheBackground(t *testing.T) {
	endless := func(pauses ...time.Duration) func(*story) { return func(s *story) { s.job(20*ms, 100, pauses...) } }
	doubling, flat := endless(50*ms, 100*ms, 200*ms, 400*ms, 800*ms), endless(50*ms, 50*ms, 50*ms, 50*ms, 50*ms)
	each := func(distinct uint64, pauses ...time.Duration) func(*story) {
		return func(s *story) {
			for i := range 8 {
				s.job(20*ms+time.Duration(i)*250*ms, 1+distinct*uint64(100+i), pauses...)
			}
		}
	}
	for name, test := range map[string]struct {
		outage func(*story)
		check  Retries
		want   Verdict
		says   string
	}{
		"it is retried":      {doubling, Retries{MinAttempts: 2, Backoff: true}, Pass, "A background job made up to 6 attempts"},
		"without end":        {doubling, Retries{MaxAttempts: 3}, Fail, "A background job made 6 attempts"},
		"without backoff":    {flat, Retries{Backoff: true}, Fail, "do not grow"},
		"it is dropped":      {each(1), Retries{MinAttempts: 2}, Fail, "after 1 attempt"},
		"twice each":         {each(1, 5*ms), Retries{MinAttempts: 2, MaxAttempts: 2}, Pass, "2 attempts"},
		"it is only a poll":  {each(0), Retries{MaxAttempts: 3}, Inconclusive, "cannot be told from new work"},
		"nor a retried poll": {each(0), Retries{MinAttempts: 2}, Inconclusive, "cannot be told from new work"},
	} {
		for _, traffic := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				s := emptyStory()
				phase := func(name string, effects ...string) {
					s.phase(name, 2*time.Second, effects...)
					if traffic {
						s.every(pace, answersAtOnce)
					}
				}
				phase("healthy")
				for i := range 4 {
					s.job(20*ms+time.Duration(i)*500*ms, uint64(1+i))
				}
				phase("outage", "error")
				test.outage(s)
				test.check.Calls = toDB
				s.want(t, &test.check, test.want, test.says)
			})
		}
	}
}
