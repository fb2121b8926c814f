package assert

import (
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/writes"
)

// NoDuplicateWrites holds when no write was repeated, unless under one unchanged idempotency key.
type NoDuplicateWrites struct {
	Calls `yaml:",inline"`
}

func (*NoDuplicateWrites) name() string { return "no_duplicate_writes" }

func (c *NoDuplicateWrites) judge(q *inquiry) finding {
	lane, objection := q.exchanges(c.Calls)
	if objection.decided() {
		return objection
	}
	chosen := q.Select(c.Traffic...)
	found := writes.Examine(lane, chosen, q.window)
	q.count("writes", found.Writes)
	q.count("duplicates", len(found.Duplicates))
	q.count("repeats_under_key", found.Keyed)
	if len(found.Duplicates) > 0 {
		return c.blame(q, found)
	}
	fresh := found.Fresh
	calls, requests := fresh.Attempts(q.window, fresh.Callers), q.InFlight(q.window, fresh.Callers)
	usual := fresh.Usage(q.Baseline, fresh.Callers)
	switch extra := calls - requests*usual.FanOut(); {
	case extra > 0 && usual.Touched > 0 && found.Troubled > 0 && !shared(lane, chosen):
		q.count("duplicates", extra)
		return fail("%s made %s to %s that repeated no idempotency key, so %d or more were duplicates. Send one Idempotency-Key with every attempt, or do not retry writes.",
			say.Count(requests, "request"), say.Count(calls, "write"), c.Proxy, extra)
	case found.Writes == 0:
		return unsure("No POST or PATCH went to %s in this phase, so none could be repeated.", c.Proxy)
	case found.Unclear > 0:
		return q.untied(found.Unclear, c.Proxy, q.window, found.Writes-found.Unclear)
	case found.Troubled == 0 && len(q.FaultsOf(q.phase.Name, c.Proxy)) > 0:
		return unsure("None of %s to %s was seen to fail, so the target had no reason to repeat one. Try drop with at: response.", say.Count(found.Writes, "write"), c.Proxy)
	}
	return pass("Of %s to %s, %d met trouble and %d were repeats under the same idempotency key; none was repeated otherwise.",
		say.Count(found.Writes, "write"), c.Proxy, found.Troubled, found.Keyed)
}

func (c *NoDuplicateWrites) blame(q *inquiry, found writes.Findings) finding {
	twice := 0
	for _, d := range found.Duplicates {
		if found.Fresh.Call(d.First).Forwarded && found.Fresh.Call(d.Again).Forwarded {
			twice++
		}
		q.citeCall(found.Fresh, d.First)
		q.citeCall(found.Fresh, d.Again)
	}
	q.count("reached_twice", twice)
	again := found.Fresh.Call(found.Duplicates[0].Again)
	return fail("%d of %s to %s repeated an earlier one %s, and the upstream got %d of those twice; the first was %s. Send one Idempotency-Key with every attempt, or do not retry writes.",
		len(found.Duplicates), say.Count(max(found.Writes, len(found.Duplicates)), "write"), c.Proxy, keyFlaw(again), twice, say.Quote(again.Method+" "+again.Path))
}

func keyFlaw(again *history.Call) string {
	if again.IdempotencyKey == 0 {
		return "without an idempotency key"
	}
	return "under a new idempotency key"
}
