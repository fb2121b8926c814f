package mysql

import (
	"regexp"
	"slices"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// serverStatus is the flags that end each successful reply.
type serverStatus uint16

const (
	inTransaction      serverStatus = 1 << 0
	autocommit         serverStatus = 1 << 1
	moreResults        serverStatus = 1 << 3
	cursorOpen         serverStatus = 1 << 6
	noBackslashEscapes serverStatus = 1 << 9
)

func (s serverStatus) has(flag serverStatus) bool { return s&flag != 0 }

// mostEarlier bounds the bytes of a transaction's statements that are kept for matching.
const mostEarlier = 1 << 20

// transaction follows the transactions of a session.
type transaction struct {
	number  uint32
	open    bool
	earlier []string
	size    int
}

// commitsImplicitly finds the statements that end a transaction as COMMIT does, in the shape of a setting or of DDL.
var commitsImplicitly = regexp.MustCompile(`(?i)^(SET\b.*\bautocommit\s*=\s*(1|on|true)\b|(CREATE|ALTER|DROP|TRUNCATE|RENAME) (TABLE|INDEX))`)

// place puts a request in its transaction, which it may open.
func (t *transaction) place(request *wire.Request, statements []sqltext.Statement, status serverStatus) {
	has := func(boundary sqltext.Boundary) bool {
		return slices.ContainsFunc(statements, func(s sqltext.Statement) bool { return s.Boundary == boundary })
	}
	switch {
	case t.open && len(statements) == 1 && request.Role != wire.Read && request.Role != wire.Write && commitsImplicitly.MatchString(statements[0].Text):
		request.Role = wire.Commit
	case t.open:
	case has(sqltext.Commits):
		// It is whole in itself, or else a COMMIT with nothing to commit.
		if request.Role == wire.Commit && len(statements) == 1 {
			request.Role = wire.Housekeeping
		}
	case has(sqltext.Begins), request.Works() && !status.has(autocommit):
		t.begin()
	}
	if t.open {
		request.Transaction, request.Earlier = t.number, slices.Clip(t.earlier)
	}
}

func (t *transaction) begin() { *t = transaction{number: t.number + 1, open: true} }

// follow takes the server's word on whether a transaction is open once a request is answered.
func (t *transaction) follow(request *wire.Request, open bool) {
	if open && (!t.open || request.Role == wire.Commit) {
		t.begin()
		return
	}
	t.open = open
	for _, text := range append(slices.Clip(request.Texts), request.Shape) {
		if open && t.size < mostEarlier {
			t.earlier, t.size = append(t.earlier, text), t.size+len(text)
		}
	}
}
