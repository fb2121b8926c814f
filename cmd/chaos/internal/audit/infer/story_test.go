package infer

import (
	"time"

	"github.com/chaos/chaos/assert/history"
)

const ms = time.Millisecond

// story writes a history from start to end. Its times are in milliseconds, and its calls carry no request id.
type story struct {
	history.History
	head *history.Head
}

// newStory begins with an idle phase and 20 healthy requests, which end before 3000.
func newStory(method string) *story {
	s := &story{head: &history.Head{Proxy: "pay", Method: method, Path: "/charge"}}
	s.Proxies = []history.Proxy{{Name: "pay"}, {Name: "standby"}}
	s.phase("idle", 1)
	s.phase("healthy", 1000)
	for i := range 20 {
		s.healthy(1000 + 50*i)
	}
	return s
}

func (s *story) subject() *Subject { return Learn(&s.History, s.Proxies[0], "buy", "idle", "healthy") }

func at(millis int) time.Duration { return time.Duration(millis) * ms }

func (s *story) phase(name string, start int) {
	s.Phases = append(s.Phases, history.Phase{Name: name, Span: history.Span{Start: at(start)}})
}

func (s *story) request(sent, end, status int, body string) *history.Request {
	s.End = max(s.End, at(end))
	s.Requests = append(s.Requests, history.Request{
		ID: len(s.Requests) + 1, Traffic: "buy", Due: at(sent), Sent: at(sent), End: at(end),
		Outcome: history.Answered, Response: &history.Response{Status: status, Body: body},
	})
	return &s.Requests[len(s.Requests)-1]
}

func (s *story) call(start, end int, outcome history.CallEnd) *history.Call {
	s.End = max(s.End, at(end))
	s.Calls = append(s.Calls, history.Call{Head: s.head, Start: at(start), End: at(end), Outcome: outcome, Trouble: &history.Trouble{Faults: []int{1}}})
	return &s.Calls[len(s.Calls)-1]
}

func (s *story) goodCall(start int) *history.Call {
	c := s.call(start, start+2, history.CallAnswered)
	c.Trouble, c.Forwarded, c.Status, c.UpstreamStatus = nil, true, 200, 200
	return c
}

func (s *story) healthy(sent int) {
	s.request(sent, sent+4, 200, `{"status":"paid"}`)
	s.goodCall(sent + 1)
}

// failing is a request whose calls, at these offsets, are answered 503.
func (s *story) failing(sent int, offsets ...int) {
	for _, offset := range offsets {
		s.call(sent+offset, sent+offset+1, history.CallAnswered).Status = 503
	}
	s.request(sent, sent+offsets[len(offsets)-1]+2, 200, `{"status":"queued"}`)
}

// refused are requests that make no call, from one time to another.
func (s *story) refused(from, to, step int) {
	for sent := from; sent <= to; sent += step {
		s.request(sent, sent+1, 200, `{"status":"queued","why":"open"}`)
	}
}
