// Package marker finds request ids in a stream without keeping the stream.
package marker

import (
	"bytes"
	"slices"
	"strings"
)

const (
	maxLength = 36   // that of a UUID
	maxTokens = 1000 // bounds what one batch call can make us keep
)

// Scanner collects the distinct runs of hex digits and dashes that start with a prefix, whatever their case.
type Scanner struct {
	prefix []byte
	window []byte // in lower case: the undecided end of what came before, then the latest bytes
	tokens []string
}

// NewScanner returns a scanner for prefix, which must not be empty.
func NewScanner(prefix string) *Scanner { return &Scanner{prefix: []byte(strings.ToLower(prefix))} }

// Scan takes the next bytes of the stream.
func (s *Scanner) Scan(data []byte) {
	start := len(s.window)
	s.window = append(s.window, data...)
	for i, b := range s.window[start:] {
		if b-'A' <= 'Z'-'A' {
			s.window[start+i] = b + 'a' - 'A'
		}
	}
	// A token that starts in the last bytes may go on in the next ones.
	decided := max(0, len(s.window)-maxLength+1)
	s.collect(decided)
	s.window = append(s.window[:0], s.window[decided:]...)
}

// Flush ends one stream, and returns the tokens of all streams so far.
func (s *Scanner) Flush() []string {
	s.collect(len(s.window))
	s.window = s.window[:0]
	return slices.Clip(s.tokens)
}

// collect takes the tokens that start before limit.
func (s *Scanner) collect(limit int) {
	for at := 0; len(s.tokens) < maxTokens; at += len(s.prefix) {
		offset := bytes.Index(s.window[at:], s.prefix)
		at += offset
		if offset < 0 || at >= limit {
			return
		}
		end := at + len(s.prefix)
		for end < min(len(s.window), at+maxLength) && strings.IndexByte("0123456789abcdef-", s.window[end]) >= 0 {
			end++
		}
		if token := string(s.window[at:end]); !slices.Contains(s.tokens, token) {
			s.tokens = append(s.tokens, token)
		}
	}
}
