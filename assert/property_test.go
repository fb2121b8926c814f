package assert

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
)

var targets = flag.Int("targets", 150, "how many random targets to judge")

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func drawTarget(random *rand.Rand) (design, weather) {
	flip := func() bool { return random.IntN(2) == 0 }
	d := design{
		timeout: oneOf(random, 0, 200*ms, 400*ms, 900*ms), attempts: oneOf(random, 1, 1, 2, 3, 4),
		backoff: oneOf(random, 25*ms, 60*ms), doubles: flip(), jitter: flip(),
		threshold: oneOf(random, 0, 0, 3, 8), probes: oneOf(random, 1, 1, 2, 100), cooldown: oneOf(random, 700*ms, 1500*ms, time.Hour),
		limit: oneOf(random, 0, 0, 2, 4, 6), forwards: flip(), key: flip(), stale: flip(),
	}
	return d, weather{gap: oneOf(random, 11*ms, 37*ms, 50*ms, 290*ms), hang: flip(), slow: oneOf(random, ms, 160*ms)}
}

// claim is a check, and what a target's design says of it. Where the design leaves it open, both are false.
type claim struct {
	name, phase  string
	check        Check
	holds, broke bool
}

func claims(d design, w weather) []claim {
	breaks, fails := d.threshold > 0, !w.hang || d.timeout > 0
	free := !breaks && d.limit == 0
	each := w.slow
	if w.hang {
		each = d.timeout
	}
	return []claim{
		{"timeout", "outage", &TimeoutFires{Calls: toDB, Within: 600 * ms}, d.timeout > 0 && d.timeout < 600*ms, w.hang && (d.timeout == 0 || d.timeout > 600*ms)},
		{"at most 2", "outage", &Retries{Calls: toDB, MaxAttempts: 2}, d.attempts <= 2, d.attempts > 2 && free},
		{"no retry", "outage", &Retries{Calls: toDB, MaxAttempts: 1}, d.attempts == 1, d.attempts > 1 && free},
		{"at least 3", "outage", &Retries{Calls: toDB, MinAttempts: 3}, d.attempts >= 3 && d.limit == 0 && (!breaks || w.gap < 100*ms), d.attempts < 3},
		{"amplification", "outage", &Retries{Calls: toDB, MaxAmplification: 2}, d.attempts <= 2, d.attempts > 2 && free},
		{"backoff", "outage", &Retries{Calls: toDB, Backoff: true}, d.doubles && d.attempts > 2 && free, !d.doubles || d.attempts < 3},
		{"jitter", "outage", &Retries{Calls: toDB, Jitter: true}, d.jitter && d.attempts > 1 && free, !d.jitter},
		{"writes", "outage", &NoDuplicateWrites{Calls: toDB}, d.key || d.attempts == 1, !d.key && d.attempts > 1 && fails && free},
		{"deadline", "outage", &DeadlinePropagates{Calls: toDB, Budget: simulatedBudget}, !d.stale, d.stale && d.attempts > 1 && each > 150*ms && free},
		{"bulkhead", "outage", &BulkheadHolds{Calls: toDB, MaxConcurrent: 4}, d.limit > 0 && d.limit <= 4, d.limit == 0 || d.limit > 4},
		{"opens", "outage", &BreakerOpens{Calls: toDB}, breaks && fails && w.gap < 100*ms, !breaks || !fails},
		{"stays closed", "outage", &BreakerStaysClosed{Calls: toDB}, free, breaks && fails && w.gap < 100*ms},
		{"one probe", "outage", &BreakerProbes{Calls: toDB, Max: 1}, d.probes == 1, !breaks || d.probes > 1 && d.limit == 0 && each > 3*w.gap},
		{"cooldown", "outage", &BreakerProbes{Calls: toDB, Cooldown: 1500 * ms}, d.cooldown >= 1500*ms, !breaks || d.cooldown < time.Second},
		{"closes", "recovery", &BreakerCloses{Calls: toDB, Within: 3 * time.Second}, d.cooldown < time.Hour, !breaks || d.cooldown == time.Hour},
		{"recovers", "recovery", &Recovers{Within: 3 * time.Second}, d.cooldown < time.Hour || !breaks, breaks && fails && d.cooldown == time.Hour && w.gap < 100*ms},
	}
}

func expectations(claims []claim) (expect []Expectation) {
	for _, c := range claims {
		expect = append(expect, Expectation{Phase: c.phase, Check: c.check})
	}
	return expect
}

func TestVerdictsNeverContradictTheDesign(t *testing.T) {
	seen := map[string]int{}
	for seed := range *targets {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		d, w := drawTarget(random)
		all := claims(d, w)
		results := Judge(&simulate(d, w, random).History, expectations(all)).Results
		for i, c := range all {
			result := results[i]
			seen[fmt.Sprint(c.name, result.Verdict)]++
			if c.holds && result.Verdict == Fail || c.broke && result.Verdict == Pass {
				t.Errorf("seed %d, %s: wrong %s on %+v under %+v: %s", seed, c.name, result.Verdict, d, w, result.Message)
			}
		}
	}
	for _, c := range claims(design{}, weather{}) {
		passed, failed := seen[fmt.Sprint(c.name, Pass)], seen[fmt.Sprint(c.name, Fail)]
		if t.Logf("%s: %d passed, %d failed", c.name, passed, failed); passed == 0 || failed == 0 {
			t.Errorf("%s passed on %d targets and failed on %d, so the test shows little", c.name, passed, failed)
		}
	}
}

// BenchmarkJudge shows how the time of all these checks grows with the number of requests.
func BenchmarkJudge(b *testing.B) {
	for _, requests := range []int{100_000, 1_000_000} {
		for _, forwards := range []bool{true, false} {
			d := design{attempts: 1, threshold: requests / 5, probes: 1, cooldown: time.Second, forwards: forwards}
			w := weather{gap: 14 * time.Second / time.Duration(requests), slow: 160 * ms}
			b.Run(fmt.Sprintf("requests=%d/ids=%t", requests, forwards), func(b *testing.B) {
				s, expect := simulate(d, w, rand.New(rand.NewPCG(1, 0))), expectations(claims(d, w))
				for b.Loop() {
					Judge(&s.History, expect)
				}
			})
		}
	}
}
