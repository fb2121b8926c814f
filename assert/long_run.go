package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// longRunRule is how a check is judged on a run whose facts do not fit in memory.
type longRunRule uint8

const (
	// onWholeRun reads all the records after all. It is right for any check, and so the default.
	onWholeRun longRunRule = iota
	// onOutline is for a check that needs no calls, and each request only once.
	onOutline
	// inEveryPart is for a check that must hold throughout its phase.
	inEveryPart
	// inFirstPart is for a check of something that must happen once, and soon.
	inFirstPart
	// fromSomePartOn is for a check that must hold from some time to the end of its phase.
	fromSomePartOn
)

// partResult is the judgement of a check on one part of its phase.
type partResult struct {
	judgement
	span facts.Span
}

// longPhase judges the checks of one phase of a long run, so that they share the facts of each part.
type longPhase struct {
	reader *facts.Reader
	index  int
	span   facts.Span
	reach  time.Duration
}

// judgeLongPhase takes expectations of the phase whose rule divides it into parts.
func judgeLongPhase(reader *facts.Reader, index int, expect []Expectation) []judgement {
	p := longPhase{reader: reader, index: index, span: reader.Close(reader.Phases[index].Span)}
	for _, e := range expect {
		p.reach = max(p.reach, e.Check.traits().reach)
	}
	results := make([][]partResult, len(expect))
	spans := reader.Divide(p.span, p.reach)
	for n, span := range spans {
		var part *facts.Part
		for i, e := range expect {
			skipped := n+1 < len(spans) && spans[n+1].From <= p.span.From+e.Check.skip()
			if skipped || needsNoMoreParts(e.Check, results[i], span) {
				continue
			}
			if part == nil {
				part = reader.ReadPart(span, p.span.From, p.reach)
			}
			results[i] = append(results[i], p.judgePart(e, part, span, notes{}))
		}
	}
	judged := make([]judgement, len(expect))
	for i, e := range expect {
		judged[i] = p.combine(e, results[i])
	}
	return judged
}

func needsNoMoreParts(check Check, results []partResult, next facts.Span) bool {
	if len(results) == 0 {
		return false
	}
	switch rule, last := check.traits().longRun, results[len(results)-1]; {
	case last.needsWholeRun:
		return true
	case rule == inEveryPart:
		return last.Verdict == Fail
	case rule == inFirstPart:
		return last.Verdict != results[0].Verdict || last.Verdict == Pass || last.deadline < next.From
	}
	return false
}

func (p longPhase) judgePart(e Expectation, part *facts.Part, span facts.Span, known notes) partResult {
	ev := newEvaluation(part.Run, p.index)
	ev.notes = &known
	ev.skip(e.Check.skip())
	watched := ev.window.Length()
	ev.notes.laterPart = span.From > ev.window.From
	ev.window, ev.conditionsEnd = ev.window.Clip(span), min(ev.conditionsEnd, part.Horizon)
	j := ev.judge(e)
	j.watched = watched
	for i, index := range j.Evidence.Requests {
		j.Evidence.Requests[i] = part.RequestIndexes[index]
	}
	for i, index := range j.Evidence.Calls {
		j.Evidence.Calls[i] = part.CallIndexes[index]
	}
	return partResult{j, ev.window}
}

func (p longPhase) combine(e Expectation, results []partResult) judgement {
	first, last := results[0], results[len(results)-1]
	switch rule := e.Check.traits().longRun; {
	// Only the whole run can tell what came before something that happened in a later part.
	case last.needsWholeRun, rule == inFirstPart && last.Verdict != first.Verdict:
		return evaluate(p.reader.Whole(), e)
	case len(results) == 1 && first.span.To == p.span.To:
		return first.judgement
	case rule == inFirstPart:
		return p.named(first)
	case rule == fromSomePartOn:
		return p.lastTurn(e, results)
	}
	return p.worstPart(results)
}

// named says which part the figures of a message are about.
func (p longPhase) named(r partResult) judgement {
	r.Message = fmt.Sprintf("From %s to %s of the phase: %s", format.Duration(r.span.From-p.span.From), format.Duration(r.span.To-p.span.From), r.Message)
	return r.judgement
}

// worstPart passes over the parts in which nothing put the check to the test, unless all are like that.
func (p longPhase) worstPart(results []partResult) judgement {
	tested := slices.DeleteFunc(slices.Clone(results), func(r partResult) bool { return r.untested })
	worst := results[0]
	for i, r := range tested {
		if i == 0 || r.Verdict.worseThan(worst.Verdict) {
			worst = r
		}
	}
	j := p.named(worst)
	j.wantsSerialRun = slices.ContainsFunc(results, func(r partResult) bool { return r.wantsSerialRun })
	if j.Verdict == Pass {
		j.Measured["parts"] = float64(len(results))
		j.Message = fmt.Sprintf("It holds in %s of this long phase%s. %s", format.Count(len(tested), "part"), untestedParts(len(results)-len(tested)), j.Message)
	}
	return j
}

func untestedParts(n int) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(", and nothing put it to the test in the other %d", n)
}

// lastTurn finds the last part that was not good throughout. That is judged again together with the next, since it
// may have turned good too close to its end to tell.
func (p longPhase) lastTurn(e Expectation, results []partResult) judgement {
	var turn partResult
	for i, r := range slices.Backward(results) {
		turn = r
		if r.good() {
			continue
		}
		both := facts.Span{From: r.span.From, To: results[min(i+1, len(results)-1)].span.To}
		known := notes{goodBefore: longestGood(results[:i]), goodAfter: p.span.To - both.To}
		turn = p.judgePart(e, p.reader.ReadPart(both, p.span.From, p.reach), both, known)
		if !turn.good() {
			break
		}
	}
	j := p.named(turn)
	if j.Verdict == Pass && turn.span.To < p.span.To {
		j.Message += " It stayed so for the rest of the phase."
	}
	return j
}

func (r partResult) good() bool { return r.Verdict == Pass && !r.lapsed }

// longestGood is the longest time that good parts cover without a break.
func longestGood(results []partResult) (longest time.Duration) {
	since := facts.Never
	for _, r := range results {
		if !r.good() {
			since = facts.Never
			continue
		}
		since = min(since, r.span.From)
		longest = max(longest, r.span.To-since)
	}
	return longest
}
