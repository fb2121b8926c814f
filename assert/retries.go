package assert

import (
	"errors"
	"fmt"
	"time"

	"github.com/chaos/chaos/assert/internal/attempts"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// Retries holds when the target repeats failed calls in the given way.
type Retries struct {
	Calls            `yaml:",inline"`
	MinAttempts      int     `yaml:"min_attempts" chaos:"positive" doc:"A request whose calls all fail must make at least this many, the first included."`
	MaxAttempts      int     `yaml:"max_attempts" chaos:"positive" doc:"No request may make more attempts than this, the first included."`
	MaxAmplification float64 `yaml:"max_amplification" chaos:"positive" doc:"Calls per request may be at most this many times the baseline's."`
	Backoff          bool    `yaml:"backoff" doc:"The pauses between attempts must grow."`
	Jitter           bool    `yaml:"jitter" doc:"The pauses must differ from one request to the next."`
	HonorsRetryAfter bool    `yaml:"honors_retry_after" doc:"No retry may come sooner than Retry-After asked."`
}

func (*Retries) name() string { return "retries" }

// Validate refuses a check that asks nothing, or the impossible.
func (c *Retries) Validate() error {
	switch {
	case c.MinAttempts == 0 && c.MaxAttempts == 0 && c.MaxAmplification == 0 && !c.Backoff && !c.Jitter && !c.HonorsRetryAfter:
		return errors.New("give min_attempts, max_attempts, max_amplification, backoff, jitter or honors_retry_after")
	case c.MaxAttempts > 0 && c.MinAttempts > c.MaxAttempts:
		return fmt.Errorf("min_attempts (%d) is above max_attempts (%d)", c.MinAttempts, c.MaxAttempts)
	case c.Backoff && c.MaxAttempts > 0 && c.MaxAttempts < 3:
		return errors.New("backoff compares two pauses, which takes three attempts; raise max_attempts or leave backoff out")
	}
	return nil
}

// retryCase is the evidence that the parts of a retries check share.
type retryCase struct {
	*Retries
	q      *inquiry
	chains *attempts.Chains
	// callers is the traffic whose calls cannot be told from those of the chosen traffic.
	chosen, callers timeline.Set
	// longest is the chain with the most attempts, and gaveUp counts those that ran out of them.
	longest attempts.Chain
	gaveUp  int
}

func (c *Retries) judge(q *inquiry) finding {
	lane, objection := q.countable(c.Calls, "")
	if objection.decided() {
		return objection
	}
	r := retryCase{Retries: c, q: q, chosen: q.Select(c.Traffic...), callers: lane.Callers}
	r.chains = attempts.Group(lane, r.chosen, q.window, q.change)
	calls, replays, failed := 0, 0, 0
	for pos, call := range lane.Work(q.window, r.chosen) {
		if calls++; lane.Links[pos].Replay {
			replays++
		} else if lane.Troubled(call) {
			failed++
		}
	}
	q.count("calls", calls-replays)
	q.count("replays", replays)
	if failed == 0 {
		return unsure("None of %s to %s failed or was slowed in this phase, so there was nothing to retry.", say.Count(calls, "call"), c.Proxy)
	}
	r.survey()
	f := worst(r.atMost(), r.atLeast(), r.amplification(calls-replays), r.rhythm(), r.retryAfter())
	if replays > 0 {
		f.message += fmt.Sprintf(" Not counted: %s by the HTTP client, after a reused connection was cut.", say.Count(replays, "replay"))
	}
	return f
}

func (r *retryCase) survey() {
	for _, chain := range r.chains.All {
		if chain.Attempts > r.longest.Attempts {
			r.longest = chain
		}
		if chain.GaveUp {
			r.gaveUp++
		}
	}
	if r.longest.Attempts > 0 && len(r.chains.Loose) == 0 {
		r.q.count("max_attempts", r.longest.Attempts)
	}
}

func (r *retryCase) cite(chain attempts.Chain) {
	r.q.citeRequests(chain.Request)
	for _, pos := range chain.Calls {
		r.q.citeCall(r.chains.Lane, int(pos))
	}
}

// untied is the finding for a claim that calls of unknown origin leave open.
func (r *retryCase) untied() finding {
	loose := r.chains.Loose
	return r.q.untied(len(loose), r.Proxy, timeline.Span{From: loose[0] - time.Second, To: loose[len(loose)-1]}, len(r.chains.All))
}
