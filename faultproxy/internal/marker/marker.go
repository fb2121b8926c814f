// Package marker finds request ids in a stream without keeping the stream.
package marker

import (
	"bytes"
	"slices"
	"strings"
)

const (
	maxLength  = 36   // that of a UUID
	maxTokens  = 1000 // bounds what one batch call can make us keep
	windowSize = 512  // holds most heads and statements, and is small enough for the stack
)

// Scanner collects the distinct runs of hex digits and dashes that start with a prefix, whatever their case.
type Scanner struct {
	// Prefix is in lower case. Without one, nothing is found.
	Prefix []byte

	tokens []string
	// undecided is the end of what came before, in lower case. A token that starts there may go on in the next bytes.
	undecided [maxLength - 1]byte
	length    uint8
}

// Scan takes the next bytes of the stream.
func (s *Scanner) Scan(data []byte) { scan(s, data) }

// ScanString is Scan for a string.
func (s *Scanner) ScanString(text string) { scan(s, text) }

func scan[T string | []byte](s *Scanner, data T) {
	var buffer [windowSize]byte
	for len(data) > 0 && len(s.Prefix) > 0 {
		start := copy(buffer[:], s.undecided[:s.length])
		taken := copy(buffer[start:], data)
		window := buffer[:start+taken]
		for i, b := range window[start:] {
			if b-'A' <= 'Z'-'A' {
				window[start+i] = b + 'a' - 'A'
			}
		}
		decided := max(0, len(window)-len(s.undecided))
		s.collect(window, decided)
		s.length, data = uint8(copy(s.undecided[:], window[decided:])), data[taken:]
	}
}

// Flush ends one stream, and returns the tokens of all streams so far.
func (s *Scanner) Flush() []string {
	s.collect(s.undecided[:s.length], int(s.length))
	s.length = 0
	return slices.Clip(s.tokens)
}

// collect takes the tokens that start before limit.
func (s *Scanner) collect(window []byte, limit int) {
	for at := 0; at < limit && len(s.tokens) < maxTokens; at += len(s.Prefix) {
		offset := bytes.Index(window[at:], s.Prefix)
		at += offset
		if offset < 0 || at >= limit {
			return
		}
		end := at + len(s.Prefix)
		for end < min(len(window), at+maxLength) && strings.IndexByte("0123456789abcdef-", window[end]) >= 0 {
			end++
		}
		if token := string(window[at:end]); !slices.Contains(s.tokens, token) {
			s.tokens = append(s.tokens, token)
		}
	}
}
