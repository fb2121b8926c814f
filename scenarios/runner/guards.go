package runner

import (
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/prometheus/common/model"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

const (
	// guardInterval adds little to the time that a guard's window takes to show a breach.
	guardInterval = 100 * time.Millisecond
	// guardSample is the least number of requests that a guard judges; it reaches back past its window for them.
	guardSample = 10
	// guardPatience is how long a guard may be kept from the history. It is far above what judging a large one takes.
	guardPatience = 5 * time.Second
)

type guard struct {
	scenarios.Guard
	// armed means that a fault or an action has begun. From then on, having nothing to judge trips it too.
	armed atomic.Bool
}

// errNoData is harmless before anything is injected, when a server that was just started has no figures yet.
var errNoData = errors.New("there is nothing to judge")

// startGuards gives each guard a goroutine of its own, so that one that is blocked delays no other.
func (s *Session) startGuards() {
	for _, spec := range s.scenario.AbortIf {
		g := &guard{Guard: spec}
		s.guards = append(s.guards, g)
		s.watchers.Go(func() {
			for s.sleep(guardInterval) {
				s.enforce(g)
			}
		})
	}
}

// armGuards makes sure that nothing is injected under a guard that does not work.
func (s *Session) armGuards() {
	for _, g := range s.guards {
		wasArmed := g.armed.Swap(true)
		if !wasArmed {
			s.enforce(g)
		}
	}
}

func (s *Session) enforce(g *guard) {
	armed := g.armed.Load()
	var breach string
	var err error
	if g.PromQL != "" {
		var vector model.Vector
		vector, err = s.metrics().Read(s.ctx, &assert.Metric{PromQL: g.PromQL})
		if err == nil {
			breach, err = judgeSeries(g.Guard, vector)
		}
	} else {
		overdue := time.AfterFunc(guardPatience, func() {
			_ = s.end(history.Aborted, fmt.Errorf("abort_if: a guard cannot be evaluated: the history was in use for over %v", guardPatience))
		})
		s.recorder.Inspect(func(h *history.History) { breach, err = judgeRequests(g.Guard, h) })
		overdue.Stop()
	}
	switch {
	case breach != "":
		_ = s.end(history.Aborted, errors.New("abort_if: "+breach))
	case err != nil && (armed || !errors.Is(err, errNoData)):
		_ = s.end(history.Aborted, fmt.Errorf("abort_if: a guard cannot be evaluated: %w", err))
	}
}

func judgeSeries(g scenarios.Guard, vector model.Vector) (breach string, err error) {
	if g.Above == nil && g.Below == nil {
		// As in an alerting rule, a series trips it; but a comparison with `bool`, or of scalars, gives 0 for false.
		for _, series := range vector {
			if series.Metric != nil && !boolModifier.MatchString(g.PromQL) || series.Value != 0 {
				return fmt.Sprintf("%s gives %v", g.PromQL, series.Value), nil
			}
		}
		return "", nil
	}
	err = fmt.Errorf("%s gives no number: %w", g.PromQL, errNoData)
	for _, series := range vector {
		switch value := float64(series.Value); {
		case g.Above != nil && value > *g.Above:
			return fmt.Sprintf("%s is %v, above %v", g.PromQL, value, *g.Above), nil
		case g.Below != nil && value < *g.Below:
			return fmt.Sprintf("%s is %v, below %v", g.PromQL, value, *g.Below), nil
		case !math.IsNaN(value):
			err = nil
		}
	}
	return "", err
}

var boolModifier = regexp.MustCompile(`[<>=]\s*bool\b`)

// judgeRequests looks at the requests of the guard's window. One still in flight counts once it is too slow.
func judgeRequests(g scenarios.Guard, h *history.History) (breach string, err error) {
	if len(h.Phases) == 0 {
		return "", nil
	}
	var seen, judged, bad int
	// A request that ended within the window was due no more than its timeout before it.
	reach := g.Window
	watched := map[string]bool{}
	for _, traffic := range h.Traffic {
		watched[traffic.Name] = g.Traffic == traffic.Name || g.Traffic == traffic.Journey
		reach = max(reach, g.Window+traffic.Timeout)
	}
	requests := h.AllRequests()
	for i := requests.Len() - 1; i >= 0; i-- {
		r := requests.At(i)
		enough := judged >= guardSample
		if r.Due < h.Phases[0].Start || enough && r.Due < h.End-reach {
			break
		}
		if g.Traffic != "" && r.Traffic != g.Traffic && !watched[r.Traffic] || r.Outcome == history.NotSent {
			continue
		}
		seen++
		known, wrong := judgeRequest(g, r, h.End)
		if !known || enough && r.End != 0 && r.End < h.End-g.Window {
			continue
		}
		judged++
		if wrong {
			bad++
		}
	}
	switch share := float64(bad) / float64(max(judged, guardSample)); {
	case seen == 0 && h.End-h.Phases[0].Start > g.Window:
		return "", fmt.Errorf("no request was seen: %w", errNoData)
	case g.ErrorRate != nil && share > float64(*g.ErrorRate):
		return fmt.Sprintf("%d of the last %d requests failed, which is over the error_rate of %v", bad, judged, *g.ErrorRate), nil
	case g.ErrorRate == nil && share > 0.01:
		return fmt.Sprintf("%d of the last %d requests took longer than the p99 of %v", bad, judged, g.P99), nil
	}
	return "", nil
}

func judgeRequest(g scenarios.Guard, r *history.Request, now history.Time) (known, wrong bool) {
	switch pending := r.Outcome == history.Pending; {
	case g.ErrorRate != nil:
		return !pending, !pending && (r.Outcome != history.Answered || r.Response.Status >= http.StatusInternalServerError)
	case pending:
		return now-r.Sent > g.P99, true
	}
	return true, r.End-r.Sent > g.P99
}
