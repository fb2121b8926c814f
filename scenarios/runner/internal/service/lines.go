package service

import "bytes"

const (
	// A longer line is passed on in pieces, so that endless output needs no more memory.
	maxLine = 64 << 10
	// Pieces overlap by this much, so that a text across the cut is still found.
	overlap = 1 << 10
)

type lineSplitter struct {
	line    func([]byte)
	partial []byte
}

func (s *lineSplitter) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		s.partial = append(s.partial, piece...)
		if text, whole := bytes.CutSuffix(s.partial, []byte("\n")); whole {
			s.line(bytes.TrimSuffix(text, []byte("\r")))
			s.partial = s.partial[:0]
		} else if len(s.partial) > maxLine {
			s.line(s.partial)
			s.partial = append(s.partial[:0], s.partial[len(s.partial)-overlap:]...)
		}
	}
	return len(p), nil
}
