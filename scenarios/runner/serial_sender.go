package runner

import (
	"cmp"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

// A call that follows an answer comes within quietTime, if it belongs to it. A busy poller is waited for only so long.
const quietTime, quietLimit = 25 * time.Millisecond, 250 * time.Millisecond

// serialSender sends each traffic in turn, and none faster than its rate.
type serialSender struct {
	session *Session
	turns   []turn
}

type turn struct {
	traffic  string
	interval time.Duration
	due      history.Time
}

func (s *Session) newSerialSender(phase scenarios.Phase) *serialSender {
	sender := &serialSender{session: s}
	for _, spec := range s.scenario.Traffic {
		if sentSingly(spec) {
			sender.turns = append(sender.turns, turn{traffic: sentIn(phase, spec), interval: time.Duration(float64(time.Second) / float64(rateIn(phase, spec)))})
		}
	}
	return sender
}

// sendNext returns once its request has ended and the calls behind it have died down.
func (sender *serialSender) sendNext() history.Request {
	s := sender.session
	slices.SortStableFunc(sender.turns, func(a, b turn) int { return cmp.Compare(a.due, b.due) })
	next := &sender.turns[0]
	s.sleep(min(next.due-s.recorder.Now(), serialLimit))
	next.due = s.recorder.Now() + next.interval
	request := s.Send(s.ctx, next.traffic)
	deadline := s.recorder.Now() + quietLimit
	for before, after := -1, s.callCount(); before != after && s.recorder.Now() < deadline && s.sleep(quietTime); {
		before, after = after, s.callCount()
	}
	return request
}

func (s *Session) callCount() (n int) {
	s.Inspect(func(h *history.History) { n = h.AllCalls().Len() })
	return n
}
