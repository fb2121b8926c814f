package experiment

import (
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
)

// tryPairs takes down each dependency that a traffic survives, together with each other one that it survives or
// turns to. With a hard dependency in the pair, the outcome is known already.
func (l *lab) tryPairs(trials []*trial) {
	for i, t := range trials {
		if !t.soft() {
			continue
		}
		for _, other := range trials[i+1:] {
			if other.Traffic == t.Traffic && other.soft() {
				t.tryWith(other.Proxy, other.fault(other.outage()))
				other.last = t.last
				other.settle()
			}
		}
		outage, _ := t.use.Reaction(t.outage())
		for _, standby := range outage.TurnsTo {
			used := slices.ContainsFunc(trials, func(other *trial) bool { return other.Traffic == t.Traffic && other.Proxy == standby })
			if !used && (len(l.Only) == 0 || slices.Contains(l.Only, standby)) {
				t.tryWith(standby, t.fault(audit.Reset))
			}
		}
	}
	if l.alive() && len(l.report.Pairs) == 0 {
		l.note("No pair was tried: no traffic was seen to survive the loss of each of two dependencies.")
	}
}

func (t *trial) soft() bool {
	outage, tried := t.use.Reaction(t.outage())
	return tried && !outage.Fatal()
}

func (t *trial) tryWith(other string, fault faultproxy.Fault) {
	t.last = fmt.Sprintf("an outage together with %s", other)
	phase := t.begin(t.Proxy+": "+t.last, enough,
		scenarios.Fault{Proxy: t.Proxy, Fault: t.fault(t.outage())}, scenarios.Fault{Proxy: other, Fault: fault})
	t.provoke(phase, 3, enough)
	pair := audit.Pair{Traffic: t.Traffic, Dependencies: [2]string{t.Proxy, other}}
	t.session.Inspect(func(h *history.History) { pair.Reaction = t.Reaction(h, phase, t.outage()) })
	if t.trustworthy() && pair.Reaction.Requests > 0 {
		t.report.Pairs = append(t.report.Pairs, pair)
		t.Say(pair.String())
	}
	t.settle()
}
