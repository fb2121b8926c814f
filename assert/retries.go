package assert

import (
	"errors"
	"fmt"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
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

func (*Retries) traits() traits { return traits{needsAttribution: true} }

// retryEvidence is what the claims of a retries check share.
type retryEvidence struct {
	*Retries
	*facts.Attempts
	ev     *evaluation
	chosen facts.TrafficSet
	pauses facts.Backoff
}

func (c *Retries) judge(ev *evaluation) finding {
	d, objection := ev.countable(c.Calls)
	if objection.decided() {
		return objection
	}
	calls, replays, failed := 0, 0, 0
	for call := range d.CausedBy(ev.window, ev.Select(c.Traffic...)) {
		switch {
		case call.Replay:
			replays++
		case call.Troubled:
			calls, failed = calls+1, failed+1
		default:
			calls++
		}
	}
	ev.count("calls", calls)
	ev.count("replays", replays)
	if failed == 0 {
		return inconclusive("None of %s to %s failed or was slowed in this phase, so there was nothing to retry.", format.Count(calls+replays, "call"), c.Proxy)
	}
	underLoad := c.gather(ev)
	f := worst(
		underLoad.settle((*retryEvidence).atMost), underLoad.settle((*retryEvidence).atLeast), underLoad.amplification(calls, replays),
		underLoad.settle((*retryEvidence).backoff), underLoad.settle((*retryEvidence).jitter), underLoad.settle((*retryEvidence).retryAfter),
	)
	if replays > 0 && f.verdict != Inconclusive {
		f.message += fmt.Sprintf(" Not counted: %s that came at once after a reused connection was cut, as an HTTP client's own do.", format.Count(replays, "replay"))
	}
	return f
}

func (c *Retries) gather(ev *evaluation) *retryEvidence {
	r := &retryEvidence{Retries: c, ev: ev, chosen: ev.Select(c.Traffic...)}
	r.Attempts = ev.Dependency(c.selection()).Attempts(ev.window, r.chosen, ev.conditionsEnd)
	if r.Longest.Attempts > 0 && len(r.Unattributed) == 0 {
		ev.count("max_attempts", r.Longest.Attempts)
	}
	r.measurePauses()
	return r
}

// settle judges a claim about the attempts of single requests, on the serial run if the load cannot.
func (r *retryEvidence) settle(claim func(*retryEvidence) finding) finding {
	return r.ev.withSerialRun(func(ev *evaluation) finding {
		if ev == r.ev {
			return claim(r)
		}
		return claim(r.gather(ev))
	})
}

func (r *retryEvidence) cite(series facts.Series) {
	r.ev.citeRequests(series.Request)
	for _, call := range series.Calls {
		r.ev.citeCall(call)
	}
}

func (r *retryEvidence) unknownCallers() finding { return unknownCallers(len(r.Unattributed), r.Proxy) }
