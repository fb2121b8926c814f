// Package sqltext reads as much of an SQL text as a proxy needs: its statements, their shapes, and what each is
// for. It knows quotes, comments and a few keywords, but no grammar, so it accepts any text.
package sqltext

import (
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// Dialect is a set of rules for quotes and comments.
type Dialect int

// The dialects. Each server has a setting that changes what a backslash means in a string, and tells its callers.
const (
	PostgreSQL              Dialect = iota
	PostgreSQLWithBackslash         // standard_conforming_strings is off
	MySQL
	MySQLWithoutBackslash // NO_BACKSLASH_ESCAPES
)

func (d Dialect) isMySQL() bool { return d >= MySQL }

// Query is a text that was sent as one piece.
type Query struct {
	// Statements leaves out empty ones, so a text such as "-- ping" has none.
	Statements []Statement
	// Content is the text without its comments, and Comments are those.
	Content, Comments string
}

// Statement is one statement of a query.
type Statement struct {
	// Text is the statement without comments. Commented has them, and is empty if there are none.
	Text, Commented string
	// Shape has ? for each literal and parameter. Command is the verb in upper case; for WITH it is the verb that
	// does the work. Neither holds anything private.
	Shape, Command string
	Role           wire.Role
	Boundary       Boundary
	// NeedsPrimary means that a read-only server refuses it. SELECT FOR UPDATE is a read that does, and a call of
	// a stored function is a write that may not.
	NeedsPrimary bool
	// Counted means that it changed something exactly if the server reports a row count above 0.
	Counted bool
	// Upsert marks a write of MySQL that changes nothing more if it finds its row already there.
	Upsert bool
}

// Boundary tells what a statement does to a transaction.
type Boundary int

// The boundaries. Savepoints are none.
const (
	Begins Boundary = iota + 1
	Commits
	RollsBack
)

// Parse reads a whole text.
func Parse(dialect Dialect, text string) Query { return parse(dialect, text, false) }

// ParseStart reads the start of a text that is too long to hold. It may end anywhere, also inside a literal.
func ParseStart(dialect Dialect, text string) Query { return parse(dialect, text, true) }

func parse(dialect Dialect, text string, cut bool) Query {
	var buffer [48]token // most statements fit, and then stay on the stack
	lex := lexer{dialect: dialect, text: text}
	var query Query
	// With a quote left open there is no telling which parts of the text were meant as literals.
	var shapeUpToQuote string
	quoted := -1
	for lex.at < len(text) {
		start, firstComment := lex.at, len(lex.comments)
		words := lex.statement(buffer[:0])
		if len(words) == 0 {
			continue
		}
		s := classify(dialect, words, cut && lex.at == len(text))
		s.Shape = shapeOf(words, cut && lex.at == len(text))
		s.Text = strings.TrimSpace(lex.without(lex.comments[firstComment:], start, lex.end))
		if len(lex.comments) > firstComment {
			s.Commented = strings.TrimSpace(text[start:lex.end])
		}
		if i := words.firstQuote(); quoted < 0 && i >= 0 {
			quoted = len(query.Statements)
			if lex.unclosed || lex.at < len(text) {
				shapeUpToQuote = shapeOf(words[:i+1], true)
			}
		}
		query.Statements = append(query.Statements, s)
	}
	if lex.unclosed && !cut && quoted >= 0 {
		query.Statements = query.Statements[:quoted+1]
		query.Statements[quoted].Shape = shapeUpToQuote
	}
	query.Content = strings.TrimSpace(lex.without(lex.comments, 0, len(text)))
	for _, comment := range lex.comments {
		query.Comments += text[comment.start:comment.end]
	}
	return query
}

// Describe returns the request of a call that carries these statements. The caller adds what it knows of the
// transaction. Command is that of the weightiest statement.
func Describe(statements []Statement) *wire.Request {
	request := &wire.Request{Role: wire.Housekeeping, Texts: make([]string, 0, len(statements))}
	began := false
	for i := range statements {
		s := &statements[i]
		request.Texts = append(request.Texts, s.Text)
		if s.Commented != "" {
			request.Texts = append(request.Texts, s.Commented)
		}
		request.NeedsPrimary = request.NeedsPrimary || s.NeedsPrimary
		began = began || s.Boundary == Begins
		role := s.Role
		if role == wire.Commit && began {
			role = wire.Housekeeping // a whole transaction in one call is like one statement
		}
		if i == 0 || weight(role) > weight(request.Role) {
			request.Command, request.Role = s.Command, role
		}
		switch {
		case i == 0:
			request.Shape = s.Shape
		case s.Shape != statements[i-1].Shape && len(request.Shape) < 4*maxShape:
			request.Shape += "; " + s.Shape
		}
	}
	request.Shape = shorten(request.Shape)
	if len(statements) == 0 {
		request.Shape = "ping"
	}
	return request
}

func weight(role wire.Role) int {
	switch role {
	case wire.Commit:
		return 5
	case wire.Write:
		return 4
	case wire.IdempotentWrite:
		return 3
	case wire.Read:
		return 2
	case wire.Wait:
		return 1
	}
	return 0
}
