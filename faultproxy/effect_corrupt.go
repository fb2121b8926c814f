package faultproxy

import (
	"math"
	"math/rand/v2"
	"strings"
)

// Corruption is the share of bytes to damage, from 0 to 1. It is written as a [Probability], or as true for 1%.
type Corruption float64

// UnmarshalText reads true, false, a fraction or a percentage.
func (c *Corruption) UnmarshalText(text []byte) error {
	switch strings.ToLower(string(text)) {
	case "true":
		*c = 0.01
	case "false":
		*c = 0
	default:
		return (*Probability)(c).UnmarshalText(text)
	}
	return nil
}

// MarshalText writes a percentage.
func (c Corruption) MarshalText() ([]byte, error) { return Probability(c).MarshalText() }

var corruptEffect = effect{
	key:      "corrupt",
	present:  func(f *Fault) bool { return f.Corrupt != 0 },
	describe: func(f *Fault) string { return Probability(f.Corrupt).String() },
	shaper:   func(s *step) shaper { return &corrupter{share: float64(s.fault.Corrupt), random: s.random} },
}

// corrupter always damages the first byte, so that a short message cannot slip through whole. Which others it
// damages depends on the seed alone, not on how the stream was split into reads.
type corrupter struct {
	share  float64
	random *rand.Rand
	skip   int // sound bytes before the next damaged one
}

func (c *corrupter) limit(n int) int { return n }

func (c *corrupter) shape(piece []byte, _ *flow, _ bool) shaping {
	spared := c.skip >= len(piece)
	for c.skip < len(piece) {
		piece[c.skip] ^= byte(1 + c.random.IntN(255))
		c.skip += 1 + int(min(c.random.ExpFloat64()/-math.Log1p(-c.share), 1<<30))
	}
	c.skip -= len(piece)
	return shaping{spared: spared}
}
