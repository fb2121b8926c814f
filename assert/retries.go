package assert

import (
	"errors"
	"fmt"
	"iter"
	"time"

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

	MinPause time.Duration `yaml:"min_pause" chaos:"positive" doc:"The median pause between two attempts must be at least this long."`
	Replicas []string      `yaml:"replicas" chaos:"ref=proxy" doc:"The proxies of the dependency's other instances. A retry may go to any of them."`
}

func (*Retries) name() string { return "retries" }

// Validate refuses a check that asks nothing, or the impossible.
func (c *Retries) Validate() error {
	switch {
	case c.MinAttempts == 0 && c.MaxAttempts == 0 && c.MaxAmplification == 0 && !c.Backoff && !c.Jitter && !c.HonorsRetryAfter && c.MinPause == 0:
		return errors.New("give min_attempts, max_attempts, max_amplification, min_pause, backoff, jitter or honors_retry_after")
	case c.MaxAttempts > 0 && c.MinAttempts > c.MaxAttempts:
		return fmt.Errorf("min_attempts (%d) is above max_attempts (%d)", c.MinAttempts, c.MaxAttempts)
	case c.Backoff && c.MaxAttempts > 0 && c.MaxAttempts < 3:
		return errors.New("backoff compares two pauses, which takes three attempts; raise max_attempts or leave backoff out")
	}
	return c.validateReplicas(c.Replicas)
}

func (*Retries) traits() traits {
	return traits{needsAttribution: true, looksAhead: true, longRun: inEveryPart}
}

// retryEvidence is what the claims of a retries check share.
type retryEvidence struct {
	*Retries
	*facts.Attempts
	ev     *evaluation
	chosen facts.TrafficSet
	pauses facts.Backoff
	// who is what makes a series of attempts, as messages call it.
	who string
}

const byRequest, byJob = "request", "background job"

// callTally counts the calls of a window. Those in doubt may or may not be attempts of the target's own.
type callTally struct{ attempts, inDoubt, replays, troubled int }

func tallyCalls(calls iter.Seq[*facts.Call]) (t callTally) {
	for call := range calls {
		switch {
		case call.Replay:
			t.inDoubt, t.replays = t.inDoubt+1, t.replays+1
		case call.Attempt():
			t.attempts++
		case call.Preliminary():
			t.inDoubt++
		}
		if call.Troubled && !call.Replay {
			t.troubled++
		}
	}
	return t
}

func (c *Retries) judge(ev *evaluation) finding {
	d, objection := ev.countable(c.Calls, c.Replicas...)
	if objection.decided() {
		return objection
	}
	who, calls := byRequest, tallyCalls(d.CausedBy(ev.window, ev.Select(c.Traffic...)))
	background := tallyCalls(d.InBackground(ev.window))
	if len(c.Traffic) == 0 && background.troubled > 0 && (calls.troubled == 0 || len(ev.Requests) == 0) {
		who, calls = byJob, background
		// A job may try again at any later time.
		ev.notes.needsWholeRun = true
	}
	ev.count("calls", calls.attempts)
	ev.count("replays", calls.replays)
	if calls.troubled == 0 {
		return untested("None of %s to %s failed or was slowed in this phase, so there was nothing to retry.", format.Count(calls.attempts+calls.inDoubt, "call"), c.Proxy)
	}
	underLoad := c.gather(ev, who)
	if call := underLoad.Indistinct; call != nil {
		ev.citeCall(call)
		return inconclusive("No request made the calls to %s that failed, and %s looks the same each time, so a retry cannot be told from new work. Send traffic that makes such a call, or fail calls whose content differs.",
			c.Proxy, callName(call))
	}
	f := worst(
		underLoad.settle((*retryEvidence).atMost), underLoad.settle((*retryEvidence).atLeast), underLoad.amplification(calls),
		underLoad.settle((*retryEvidence).backoff), underLoad.settle((*retryEvidence).jitter), underLoad.settle((*retryEvidence).retryAfter),
		underLoad.settle((*retryEvidence).longEnough),
	)
	if calls.replays > 0 && f.verdict != Inconclusive {
		f.message += fmt.Sprintf(" Not counted: %s that came at once after a reused connection was cut, as an HTTP client's own do.", format.Count(calls.replays, "replay"))
	}
	return f
}

func (c *Retries) gather(ev *evaluation, who string) *retryEvidence {
	r, d := &retryEvidence{Retries: c, ev: ev, chosen: ev.Select(c.Traffic...), who: who}, ev.Dependency(c.selection(c.Replicas...))
	if who == byJob {
		r.Attempts = d.BackgroundAttempts(ev.window, ev.conditionsEnd)
	} else {
		r.Attempts = d.Attempts(ev.window, r.chosen, ev.conditionsEnd)
	}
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
		return claim(r.gather(ev, r.who))
	})
}

func (r *retryEvidence) cite(series facts.Series) {
	r.ev.citeRequests(series.Request)
	for _, call := range series.Calls {
		r.ev.citeCall(call)
	}
}

func (r *retryEvidence) unknownCallers() finding { return unknownCallers(len(r.Unattributed), r.Proxy) }
