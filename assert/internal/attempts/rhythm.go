package attempts

import (
	"math"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/stats"
)

// Answer is what a sample says of a claim.
type Answer uint8

// The answers.
const (
	Unclear Answer = iota
	Yes
	No
)

// grain is the least difference between pauses that timers and scheduling do not explain.
const grain = 3 * time.Millisecond

// Rhythm holds the pauses that the target chose itself, in the whole chains that no stall of the runner disturbed.
type Rhythm struct {
	// ByTurn[0] are the pauses before second attempts, and so on.
	ByTurn []stats.Sample
	// First and Last are those of the chains with two pauses or more.
	First, Last stats.Sample
	// Noise is how much the time from a request to its first call varies. Scheduling does as much to a pause.
	Noise time.Duration
	// Disturbed is how long the runner stalled in the chains that were left out for it.
	Disturbed time.Duration

	gains []time.Duration
	// flat counts the chains that did not grow.
	flat int
}

// Rhythm measures the pauses.
func (c *Chains) Rhythm() Rhythm {
	var r Rhythm
	var leads, pauses []time.Duration
	for _, chain := range c.All {
		life := c.Life(chain.Request)
		stalled := c.Stalled(life)
		if r.Disturbed += stalled; !chain.Whole || stalled > 0 || chain.Attempts < 2 {
			continue
		}
		leads, pauses = append(leads, c.Call(int(chain.Calls[0])).Start-life.From), pauses[:0]
		for pause := range c.Pauses(chain) {
			if pause.Asked > 0 {
				break
			}
			if len(pauses) == len(r.ByTurn) {
				r.ByTurn = append(r.ByTurn, nil)
			}
			r.ByTurn[len(pauses)], pauses = append(r.ByTurn[len(pauses)], pause.Length()), append(pauses, pause.Length())
		}
		if len(pauses) >= 2 {
			first, last := pauses[0], pauses[len(pauses)-1]
			r.First, r.Last, r.gains = append(r.First, first), append(r.Last, last), append(r.gains, last-first)
			if !grew(first, last) {
				r.flat++
			}
		}
	}
	for _, sample := range append([]stats.Sample{r.First, r.Last}, r.ByTurn...) {
		slices.Sort(sample)
	}
	r.Noise = stats.Sort(leads).Spread(0.2)
	return r
}

func grew(first, last time.Duration) bool { return last >= first*5/4 && last >= first+grain }

// Grows tells whether last pauses are longer than first ones by a quarter, beyond what jitter could do by chance.
func (r Rhythm) Grows() Answer {
	n := len(r.gains)
	if n < 2 {
		return Unclear
	}
	gain, margin := stats.Sort(r.gains).Mean()
	first, _ := r.First.Mean()
	// The mildest backoff in common use grows by half at each step.
	mildest := time.Duration(float64(first) * min(1, math.Pow(1.5, float64(len(r.ByTurn)-1))-1))
	switch {
	case grew(r.First.Median(), r.Last.Median()) && (gain > margin || r.Last.Exceeds(r.First)):
		return Yes
	case n >= 10 && r.flat*10 >= n*9, !grew(first, first+gain) && gain+margin < max(mildest, grain):
		return No
	}
	return Unclear
}

// Telling returns the pauses of the turn that shows jitter best: the longest of which there are enough.
func (r Rhythm) Telling() stats.Sample {
	var best stats.Sample
	for _, sample := range r.ByTurn {
		if len(sample) >= min(10, len(r.ByTurn[0])) && sample.Median() >= best.Median() {
			best = sample
		}
	}
	return best
}

// Varies tells whether pauses differ between requests by 4% or more, beyond what scheduling could do.
func (r Rhythm) Varies() Answer {
	pauses := r.Telling()
	least := max(pauses.Median()/25, grain)
	switch n := len(pauses); {
	case n < 5:
		return Unclear
	case pauses.Spread(0.2) >= least+4*r.Noise:
		return Yes
	case pauses.Median() > grain/2 && pauses.Median() < 4*grain && pauses.Spread(0.2) >= pauses.Median()/4:
		return Unclear
	case pauses.Spread(0) < least/2, n >= 10 && (pauses.Spread(0.1) < least || pauses.Spread(0.2) < least/2):
		return No
	case n >= 20 && pauses.Median()-pauses.Quantile(0.1) < least/3:
		// Scheduling only lengthens pauses, so the shorter half shows the target's own choice best.
		return No
	}
	return Unclear
}
