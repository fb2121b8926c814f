package assert

import (
	"fmt"

	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
)

// NoDuplicateWrites holds when no write was repeated, unless under one unchanged idempotency key.
type NoDuplicateWrites struct {
	Calls `yaml:",inline"`
}

func (*NoDuplicateWrites) name() string { return "no_duplicate_writes" }

func (*NoDuplicateWrites) traits() traits {
	return traits{needsAttribution: true, looksAhead: true, longRun: inEveryPart}
}

func (c *NoDuplicateWrites) judge(ev *evaluation) finding { return ev.withSerialRun(c.judgeWrites) }

func (c *NoDuplicateWrites) judgeWrites(ev *evaluation) finding {
	if _, objection := ev.readable(c.Calls); objection.decided() {
		return objection
	}
	ev.notes.needsWholeRun = ev.notes.needsWholeRun || ev.MayLackRepeats(c.Proxy)
	w := ev.writes(c.Calls).Writes(ev.window, ev.Select(c.Traffic...))
	writes := format.Count(w.Count, "write")
	ev.count("writes", w.Count)
	ev.count("duplicates", len(w.Duplicates))
	ev.count("repeats_under_key", w.Keyed)
	switch {
	case len(w.Duplicates) > 0:
		return c.duplicated(ev, w)
	case w.Surplus > 0:
		ev.count("duplicates", w.Surplus)
		ev.citeCall(w.First)
		return failAtAnySpeed("%s made %s to %s, so %d or more were duplicates. %s", format.Count(w.Requests, "request"), writes, c.Proxy, w.Surplus, againstDuplicates(w.First))
	case len(w.Doubtful) > 0:
		ev.citeCall(w.Doubtful[0].Again)
		ev.citeCall(w.Doubtful[0].First)
		return inconclusive("%d of %s to %s repeated an earlier one, and the answers do not show whether both took effect; the first was %s. Count the records with a command check.",
			len(w.Doubtful), writes, c.Proxy, callName(w.Doubtful[0].Again))
	case w.Count == 0:
		return untested("No write went to %s in this phase, so none could be repeated.", c.Proxy)
	case w.Unattributed > 0:
		return unknownCallers(w.Unattributed, c.Proxy)
	case w.Troubled == 0 && len(ev.FaultsOf(ev.phase.Name, c.Proxy)) > 0:
		return untested("None of %s to %s was seen to fail, so the target had no reason to repeat one. Try drop with at: response.", writes, c.Proxy)
	case w.Harmless > 0 || !w.First.HasHeaders():
		return pass("Of %s to %s, %d met trouble, and %d changed nothing or are safe to repeat; none took effect twice.", writes, c.Proxy, w.Troubled, w.Harmless)
	}
	return pass("Of %s to %s, %d met trouble and %d were repeats under the same idempotency key; none was repeated otherwise.", writes, c.Proxy, w.Troubled, w.Keyed)
}

func (c *NoDuplicateWrites) duplicated(ev *evaluation, w facts.Writes) finding {
	twice := 0
	for _, repeat := range w.Duplicates {
		if repeat.First.Forwarded && repeat.Again.Forwarded {
			twice++
		}
		ev.citeCall(repeat.Again)
		ev.citeCall(repeat.First)
	}
	ev.count("reached_twice", twice)
	again, how := w.Duplicates[0].Again, fmt.Sprintf("without an idempotency key, and the upstream got %d of those twice", twice)
	switch {
	case again.Effect == facts.Applied:
		how = "that had taken effect, and took effect again"
	case again.IdempotencyKey != 0:
		how = fmt.Sprintf("under a new idempotency key, and the upstream got %d of those twice", twice)
	}
	return failAtAnySpeed("%d of %s to %s repeated an earlier one %s; the first was %s. %s",
		len(w.Duplicates), format.Count(max(w.Count, len(w.Duplicates)), "write"), c.Proxy, how, format.Quote(again.Asked()), againstDuplicates(again))
}

func againstDuplicates(write *facts.Call) string {
	if write.HasHeaders() {
		return "Send one Idempotency-Key with every attempt, or do not retry writes."
	}
	return "Give each write a unique key that makes a repeat do nothing, or do not retry a write whose answer was lost."
}
