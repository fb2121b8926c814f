package faultproxy

import (
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// matchesStatement compares the patterns with what was sent, and with its shape, which is what reports show.
func (m *Match) matchesStatement(s *Statement) bool {
	if m.Query+m.Transaction+m.Command+m.Key == "" {
		return true
	}
	if s == nil {
		return false
	}
	sent := s.request
	if sent == nil {
		sent = &wire.Request{}
	}
	isKey := func(key string) bool { return key != "" && glob(m.Key, key) }
	return (m.Command == "" || glob(strings.ToUpper(m.Command), s.Command)) &&
		(m.Key == "" || isKey(s.Key) || slices.ContainsFunc(sent.Keys, isKey)) &&
		(m.Query == "" || matchesSQL(m.Query, sent.Texts...) || matchesSQL(m.Query, s.Shape)) &&
		(m.Transaction == "" || matchesSQL(m.Transaction, sent.Earlier...))
}

// matchesSQL reports whether any of the statements meets the pattern, whatever their case and white space.
func matchesSQL(pattern string, statements ...string) bool {
	pattern = foldSQL(pattern)
	return slices.ContainsFunc(statements, func(statement string) bool { return glob(pattern, foldSQL(statement)) })
}

func foldSQL(text string) string {
	return strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(text)), " "), "; ")
}
