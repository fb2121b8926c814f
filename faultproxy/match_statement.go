package faultproxy

import (
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Covers reports whether a call is within m as a scope. That is so if m matches it, and also for the rest of an SQL
// transaction once its query has matched, and for the EXEC of a command that has. Without the commit nobody could
// tell what took effect.
func (m *Match) Covers(call *Call) bool {
	if m.Matches(call) {
		return true
	}
	s := call.Statement
	if s == nil || s.request == nil {
		return false
	}
	matches := func(r *wire.Request) bool {
		return m.matchesStatement(&Statement{Command: r.Command, Key: r.Key, request: r})
	}
	return slices.ContainsFunc(s.request.Queued, matches) || m.Query != "" && matchesSQL(m.Query, s.request.Earlier...) &&
		(m.Transaction == "" || matchesSQL(m.Transaction, s.request.Earlier...))
}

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
