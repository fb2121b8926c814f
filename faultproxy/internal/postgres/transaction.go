package postgres

import (
	"slices"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// A long transaction keeps the texts of its first statements, and after those only each new shape.
const (
	maxEarlierBytes = 64 << 10
	maxEarlier      = 2000
)

// transaction follows a connection's transactions by its statements, since in a pipeline the server's word on them
// comes too late.
type transaction struct {
	number       uint32
	open, wrote  bool
	earlier      []string
	earlierBytes int
}

func (t *transaction) setOpen(open bool) {
	if open && !t.open {
		*t = transaction{number: t.number + 1}
	}
	t.open = open
}

// place fills in the transaction of a request, and moves on past its statements.
func (t *transaction) place(request *wire.Request, statements []sqltext.Statement) {
	wroteBefore := t.open && t.wrote
	if t.open {
		request.Transaction, request.Earlier = t.number, t.earlier
	}
	for i := range statements {
		s := &statements[i]
		if s.Boundary == sqltext.Begins {
			t.setOpen(true)
		}
		if !t.open {
			continue
		}
		if request.Role != wire.Commit || request.Transaction == 0 {
			request.Transaction = t.number
		}
		request.Earlier = t.earlier
		t.remember(s)
		if s.Boundary == sqltext.Commits || s.Boundary == sqltext.RollsBack {
			t.setOpen(false)
		}
	}
	// A call with all the writes of a transaction and its end stands alone, like a statement outside of one.
	if i := slices.IndexFunc(statements, writes); i >= 0 && !t.open && !wroteBefore {
		request.Transaction = 0
		if request.Role == wire.Commit {
			request.Role, request.Command = wire.Write, statements[i].Command
		}
	}
}

func (t *transaction) remember(s *sqltext.Statement) {
	t.wrote = t.wrote || writes(*s)
	switch {
	case t.earlierBytes < maxEarlierBytes && len(t.earlier) < maxEarlier/2:
		t.earlier = append(t.earlier, s.Text)
		if s.Commented != "" {
			t.earlier = append(t.earlier, s.Commented)
		}
		if s.Shape != s.Text {
			t.earlier = append(t.earlier, s.Shape)
		}
		t.earlierBytes += len(s.Text) + len(s.Commented)
	case len(t.earlier) < maxEarlier && !slices.Contains(t.earlier, s.Shape):
		t.earlier = append(t.earlier, s.Shape)
	}
}
