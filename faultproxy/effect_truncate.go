package faultproxy

var truncateEffect = effect{
	key:      "truncate",
	present:  func(f *Fault) bool { return f.Truncate != nil },
	describe: func(f *Fault) string { return f.Truncate.String() },
	shaper:   func(s *step) shaper { return &truncator{left: *s.fault.Truncate} },
}

type truncator struct{ left Size }

func (t *truncator) limit(n int) int { return int(min(Size(n), t.left)) }

func (t *truncator) shape(piece []byte, f *flow, more bool) shaping {
	t.left -= Size(len(piece))
	// A response body that just fits is left whole. A connection has no such end to wait for.
	last := t.left == 0 && (more || f.direction != "")
	return shaping{spared: !last, last: last}
}
