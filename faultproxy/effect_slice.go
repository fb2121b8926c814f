package faultproxy

import (
	"errors"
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
}
