package assert

import (
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// support collects the figures and the records that back a verdict.
type support struct {
	measured map[string]float64
	evidence Evidence
}

func newSupport() support { return support{measured: map[string]float64{}} }

func (s *support) count(name string, n int) { s.measured[name] = float64(n) }

func (s *support) measure(name string, value float64) {
	if !math.IsNaN(value) && !math.IsInf(value, 0) {
		s.measured[name] = value
	}
}

func (s *support) measureRatio(name string, value float64) {
	s.measure(name, math.Round(value*1e6)/1e6)
}

func (s *support) measureTime(name string, d time.Duration) {
	s.measured[name+"_ms"] = float64(d.Round(10*time.Microsecond)) / float64(time.Millisecond)
}

// maxEvidence is as many records of one kind as a reader of a report will look at. The best is cited first.
const maxEvidence = 5

// requestCount counts requests, and keeps as many of the first as can be cited.
type requestCount struct {
	count int
	first []*facts.Request
}

func (c *requestCount) add(request *facts.Request) {
	c.count++
	if len(c.first) < maxEvidence {
		c.first = append(c.first, request)
	}
}

func (s *support) cite(list *[]int, index int, during facts.Span) {
	if len(*list) < maxEvidence && !slices.Contains(*list, index) {
		*list = append(*list, index)
		s.citeSpan(during)
	}
}

func (s *support) citeSpan(span facts.Span) {
	if old := s.evidence.Span; old.End != 0 {
		span = facts.Span{From: min(span.From, old.Start), To: max(span.To, old.End)}
	}
	s.evidence.Span = history.Span{Start: span.From, End: span.To}
}

// citeRequests passes over nil.
func (s *support) citeRequests(requests ...*facts.Request) {
	for _, request := range requests[:min(len(requests), maxEvidence)] {
		if request != nil {
			s.cite(&s.evidence.Requests, int(request.Index), request.Life())
		}
	}
}

func (s *support) citeCall(call *facts.Call) {
	s.cite(&s.evidence.Calls, int(call.Index), call.Span)
	if call.Attribution.Certain() {
		s.citeRequests(call.Request)
	}
}
