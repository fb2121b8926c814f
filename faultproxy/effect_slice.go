package faultproxy

import (
	"errors"
	"math/rand/v2"
	"time"
)

// Slice cuts a stream into pieces that are written one at a time.
type Slice struct {
	Size      Size          `yaml:"size" chaos:"short,required" doc:"The average size of a piece."`
	Variation Size          `yaml:"variation" doc:"Vary each piece's size evenly by up to this much either way."`
	Delay     time.Duration `yaml:"delay" doc:"The pause after each piece."`
}

// Validate requires a size.
func (s Slice) Validate() error {
	if s.Size < 1 || s.Variation < 0 || s.Delay < 0 {
		return errors.New("slice needs a size of 1B or more, and no negative variation or delay")
	}
	return nil
}

var sliceEffect = effect{
	key:      "slice",
	present:  func(f *Fault) bool { return f.Slice != nil },
	describe: func(f *Fault) string { return f.Slice.Size.String() },
	shaper:   func(s *step) shaper { return &slicer{Slice: *s.fault.Slice, random: s.random} },
}

type slicer struct {
	Slice
	random *rand.Rand
	next   time.Time // when the pause after the last piece is over
}

func (s *slicer) limit(n int) int {
	size := s.Size - s.Variation + Size(s.random.Int64N(2*int64(s.Variation)+1))
	return int(min(Size(n), max(1, size)))
}

func (s *slicer) shape([]byte, *flow, bool) shaping {
	due := time.Now()
	if s.next.After(due) {
		due = s.next
	}
	s.next = due.Add(s.Delay)
	return shaping{notBefore: due}
}
