package historytest

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// Retried is an Outage of 100 requests. Each one of the outage makes three attempts, 100ms and 200ms apart, and
// gives each up after 200ms.
func Retried() *history.History {
	const ms = time.Millisecond
	return replaceCalls(Outage(100), func(call history.Call, _ int) (calls []history.Call) {
		if call.Trouble == nil {
			return []history.Call{call}
		}
		for _, after := range []time.Duration{0, 300 * ms, 700 * ms} {
			attempt := call
			attempt.Start, attempt.End = call.Start+after, call.Start+after+200*ms
			attempt.Trouble = &history.Trouble{Faults: []int{1}, Holds: []history.Hold{{Span: attempt.Life()}}}
			calls = append(calls, attempt)
		}
		return calls
	})
}

// LostCommits is an Outage of 100 requests in which payments is a database. Each request runs one transaction.
// In the outage the answer to its COMMIT is lost, and it runs the transaction again.
func LostCommits() *history.History {
	h := Outage(100)
	h.Faults[0].Effects, h.Faults[0].Description = []string{"drop"}, "drop reset at response on COMMIT"
	return replaceCalls(h, func(call history.Call, conn int) []history.Call {
		first := transaction(call.Requests, call.Start, conn)
		if call.Trouble == nil {
			return first
		}
		commit := &first[len(first)-1]
		commit.Outcome, commit.Status, commit.Trouble = history.CallDropped, 0, &history.Trouble{Faults: []int{1}}
		return append(first, transaction(call.Requests, call.Start+50*time.Millisecond, conn+len(h.Requests))...)
	})
}

func transaction(requests []int, start history.Time, conn int) (calls []history.Call) {
	for _, statement := range []history.Statement{
		{Command: "BEGIN", Shape: "BEGIN", Role: history.Housekeeping},
		{Command: "INSERT", Shape: "INSERT INTO orders VALUES (?)", Role: history.Write},
		{Command: "COMMIT", Shape: "COMMIT", Role: history.Commit},
	} {
		call := history.Call{
			Head: &history.Head{Proxy: "payments", Statement: &statement}, Conn: uint64(conn), Transaction: 1,
			Start: start, End: start + 2*time.Millisecond, Outcome: history.CallAnswered,
			Forwarded: true, Status: http.StatusOK, UpstreamStatus: http.StatusOK,
		}
		if statement.Role != history.Housekeeping {
			call.Effect = history.Applied
		}
		if statement.Role == history.Write {
			call.Requests, call.BodyHash = requests, uint64(requests[0])
		}
		calls, start = append(calls, call), call.End
	}
	return calls
}

// replaceCalls gives each call a number from 1 to make its replacements with.
func replaceCalls(h *history.History, replace func(call history.Call, number int) []history.Call) *history.History {
	var calls []history.Call
	for i, call := range h.Calls {
		calls = append(calls, replace(call, i+1)...)
	}
	slices.SortStableFunc(calls, func(a, b history.Call) int { return cmp.Compare(a.Start, b.Start) })
	h.Calls = calls
	return h
}
