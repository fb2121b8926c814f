package faultproxy

import "time"

// shaper is the state of a stream effect on one flow.
type shaper interface {
	// limit returns how many of the n bytes at hand the next piece may have.
	limit(n int) int
	// shape may change the piece, and says what else is to happen to it.
	shape(piece []byte, f *flow, more bool) shaping
}

type shaping struct {
	spared    bool      // the effect did nothing to this piece
	notBefore time.Time // when it may be sent
	last      bool      // the stream is cut after it
}

// write sends data through the stream effects. It looks at the faults again for each piece, so a change takes hold at once.
func (f *flow) write(data []byte) error {
	for len(data) > 0 {
		steps, n := f.refresh(), len(data)
		for _, s := range steps {
			if s.shaper == nil && s.effect.shaper != nil && f.picks(s) {
				s.shaper = s.effect.shaper(s)
			}
			if s.shaper != nil {
				n = s.shaper.limit(n)
			}
		}
		if err := f.writePiece(steps, data[:n], n < len(data)); err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}

func (f *flow) writePiece(steps []*step, piece []byte, more bool) error {
	last := false
	for _, s := range steps {
		if s.shaper == nil {
			continue
		}
		result := s.shaper.shape(piece, f, more)
		last = last || result.last
		if !result.spared {
			f.call.hit(s.fault)
		}
		if time.Until(result.notBefore) > 0 {
			if err := f.wait(s.fault, result.notBefore); err != nil {
				return err
			}
		}
	}
	if err := f.sink.send(piece); err != nil || !last {
		return err
	}
	return endTruncated
}
