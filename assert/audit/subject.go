package audit

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// subject is one traffic's use of one dependency, and what it takes to read the steps about it.
type subject struct {
	Use
	dependency history.Dependency
	baseline   history.Phase
	// operations are those of its own calls. polls are those that come whatever the requests do, like health checks.
	operations, polls map[string]bool
	// callers marks the requests of the baseline that called, by their place in the history.
	callers map[int]bool
	// bodies are the different answers of the baseline.
	bodies []string
	// distinct means that no two healthy calls ask for the very same thing.
	distinct bool
	// others are the other dependencies that the traffic calls, and unused those that no traffic does.
	others, unused []string

	// These are gathered from the steps.
	fallbacks []*history.Response
	timeouts  []Timeout
	bursts    []burst
}

func (s *subject) members() []string {
	return slices.Concat([]string{s.dependency.Proxy}, s.Replicas, s.Standbys)
}

// opaque reports whether a call is a whole connection.
func (s *subject) opaque() bool { return s.dependency.Protocol == "tcp" }

// hidden reports whether calls travel inside connections that outlast them, and cannot be counted.
func (s *subject) hidden() bool { return s.opaque() && s.Healthy.Pooled }

func (s *subject) owns(step history.Step) bool {
	return step.Proxy == s.dependency.Proxy && step.Traffic == s.Traffic && !step.Unfinished
}

// read returns the subject with all that its steps show.
func (s subject) read(h *history.History, r *reading) *subject {
	steps := h.Audit.Steps
	for i, step := range steps {
		continues := step.Purpose == history.StepWatch || step.Purpose == history.StepShield && i > 0 && steps[i-1].Purpose == step.Purpose
		if s.owns(step) && !continues {
			s.add(h, withSequel(steps[i:]), r)
		}
	}
	s.Timeout, s.Limit = s.sumTimeouts(), sumBursts(s.bursts)
	s.Fallback = s.distinguish(s.fallbacks)
	for i := range s.Reactions {
		s.markPartialBody(&s.Reactions[i])
	}
	return &s
}

// withSequel returns the first step, and those that continue it.
func withSequel(steps []history.Step) []history.Step {
	n := 1
	for n < len(steps) && (steps[n].Purpose == history.StepWatch || steps[n].Purpose == history.StepShield && steps[0].Purpose == history.StepShield) {
		n++
	}
	return steps[:n]
}

func (s *subject) add(h *history.History, steps []history.Step, r *reading) {
	switch steps[0].Purpose {
	case history.StepReaction:
		s.addReaction(s.excerpt(h, steps...))
	case history.StepBreaker:
		e := s.excerpt(h, steps...)
		s.addReaction(e)
		s.addStreak(e)
	case history.StepTimeout:
		s.timeouts = append(s.timeouts, s.excerpt(h, steps...).stall())
	case history.StepProbes:
		s.addProbes(s.excerpt(h, steps...))
	case history.StepBurst:
		s.bursts = append(s.bursts, s.excerpt(h, steps...).burst())
	case history.StepShield:
		s.addShieldedRetries(s.excerpt(h, steps...))
	case history.StepFailover:
		s.addFailover(h, steps[0])
	case history.StepPair:
		pair := Pair{Traffic: s.Traffic, Dependencies: [2]string{s.dependency.Proxy, steps[0].Other}, Reaction: s.excerpt(h, steps...).reaction()}
		r.pairs = append(r.pairs, pair)
	case history.StepSearch:
		s.addSearchStep(s.excerpt(h, steps...), r.expect)
	case history.StepRecovery:
		i := slices.IndexFunc(h.Audit.Steps, func(step history.Step) bool { return step.Phase == steps[0].Phase })
		s.addRecovery(s.excerpt(h, steps...), i > 0 && h.Audit.Steps[i-1].Purpose == history.StepBurst)
	}
}

// failed reports whether the user got no answer, or an error that healthy requests do not get.
func failed(request *facts.Request) bool {
	const firstError = 400
	return !request.Answered() || request.Response.Status >= firstError && !request.UsualStatus()
}
