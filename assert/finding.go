package assert

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// finding is a verdict and its reason. A step of a check returns the zero value when it has no objection.
type finding struct {
	verdict Verdict
	// message says what was seen in its first sentence. Causes and advice follow.
	message string
	// unattributed marks an inconclusive finding that only lacks the knowledge of which request made which call.
	unattributed bool
	// untested marks an inconclusive finding for which nothing was amiss: there was only too little to judge.
	untested bool
	// stands marks a failure that no delay can cause, so that a busy machine is no excuse for it.
	stands bool
}

func pass(text string, args ...any) finding {
	return finding{verdict: Pass, message: fmt.Sprintf(text, args...)}
}

func fail(text string, args ...any) finding {
	return finding{verdict: Fail, message: strings.TrimSpace(fmt.Sprintf(text, args...))}
}

func inconclusive(text string, args ...any) finding {
	return finding{verdict: Inconclusive, message: fmt.Sprintf(text, args...)}
}

// failAtAnySpeed is a failure that stands on a busy machine too.
func failAtAnySpeed(text string, args ...any) finding {
	f := fail(text, args...)
	f.stands = true
	return f
}

// unattributed is inconclusive for want of knowing whose call is whose; see [evaluation.withSerialRun].
func unattributed(text string, args ...any) finding {
	f := inconclusive(text, args...)
	f.unattributed = true
	return f
}

// untested is inconclusive because nothing put the check to the test; see [longPhase.worstPart].
func untested(text string, args ...any) finding {
	f := inconclusive(text, args...)
	f.untested = true
	return f
}

func (f finding) decided() bool { return f.verdict != "" }

// observation is the message's first sentence, without its full stop.
func (f finding) observation() string {
	first, _, _ := strings.Cut(f.message, ". ")
	return strings.TrimSuffix(first, ".")
}

func (v Verdict) worseThan(other Verdict) bool {
	order := []Verdict{Pass, Inconclusive, Fail}
	return slices.Index(order, v) > slices.Index(order, other)
}

// worst joins the findings that have the worst verdict.
func worst(findings ...finding) finding {
	var all finding
	for _, f := range findings {
		switch {
		case f.verdict.worseThan(all.verdict):
			all = f
		case f.verdict == all.verdict && !strings.Contains(all.message, f.message):
			all.message += " " + f.message
			all.untested = all.untested && f.untested
			all.unattributed, all.stands = all.unattributed || f.unattributed, all.stands || f.stands
		}
	}
	return all
}

// whatCameOf follows the words "the request".
func whatCameOf(request *facts.Request) string {
	response, took := request.Response.Whole(), format.Duration(request.Life().Length())
	switch request.Outcome {
	case facts.Answered:
		status := cmp.Or(response.GRPC, strconv.Itoa(response.Status))
		if strings.TrimSpace(response.Body) == "" {
			return "got " + status
		}
		return "got " + status + " " + format.Quote(response.Body)
	case facts.TimedOut:
		if response.Status != 0 && response.Error != "" {
			return "got " + strconv.Itoa(response.Status) + ", but " + response.Error
		}
		return "got no answer within the traffic's timeout of " + took
	case facts.Pending:
		return "was still waiting after " + took
	}
	return "failed after " + took + " with " + format.Quote(cmp.Or(response.Error, "a broken connection"))
}
