package facts

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// session is what a statement has beyond other calls.
type session struct {
	conn        uint64
	transaction uint32
	// batched means that it was sent together with the one before, as in a pipeline.
	batched bool
	// inDoubt means that its transaction met trouble, which is a reason for the target to try it again.
	inDoubt bool
	// earlier are the statements of its transaction that came before it. For a whole try, they are all of them.
	earlier []*Wire
}

type transactionKey struct {
	replica     string
	conn        uint64
	transaction uint32
}

func (w *Wire) transactionKey() transactionKey {
	return transactionKey{w.Replica, w.session.conn, w.session.transaction}
}

func (w *Wire) inTransaction() bool { return w.session != nil && w.session.transaction != 0 }

// batchWindow is how soon the commands of a pipeline follow each other. They are written at once, so only the
// proxy's reading parts them.
const batchWindow = 2 * time.Millisecond

// readSessions links the statements of each transaction, and works out which of their writes lasted.
func readSessions(calls []*Wire) {
	transactions, latest := map[transactionKey][]*Wire{}, map[transactionKey]*Wire{}
	for _, w := range calls {
		if w.session == nil {
			continue
		}
		if !w.Forwarded {
			w.Effect = NoEffect
		}
		conn := transactionKey{replica: w.Replica, conn: w.session.conn}
		before := latest[conn]
		w.session.batched = before != nil && w.From < before.To && w.From-before.From < batchWindow
		latest[conn] = w
		if key := w.transactionKey(); w.inTransaction() {
			w.session.earlier = transactions[key]
			transactions[key] = append(transactions[key], w)
		}
	}
	for _, statements := range transactions {
		settleTransaction(statements)
	}
}

func settleTransaction(statements []*Wire) {
	committed, troubled := commitEffect(statements), slices.ContainsFunc(statements, func(w *Wire) bool { return w.Troubled })
	for _, w := range statements {
		w.session.inDoubt = troubled
		writes := w.Role() == history.Write || w.Role() == history.IdempotentWrite
		if writes && committed != Applied && w.Effect != NoEffect {
			w.Effect = committed
		}
	}
}

// tries makes one call of each try at a transaction. It leaves out logins and housekeeping that went well, and
// calls that wait by design, since they show nothing of how the target treats its dependency.
func (r *Run) tries(calls []*Wire) []*Wire {
	if !slices.ContainsFunc(calls, func(w *Wire) bool { return w.session != nil }) {
		return calls
	}
	var all []*Wire
	open, requests := map[transactionKey]*Wire{}, r.InFlight(Always, r.Direct(), nil)
	for _, w := range calls {
		if !w.inTransaction() {
			all = append(all, w)
			continue
		}
		try := open[w.transactionKey()]
		// A connection that never commits reads for one request after another in the same transaction.
		if try == nil || w.Role() == history.Read && requests.LastEnd(try.From) < w.From {
			try = new(*w)
			try.session = &session{conn: w.session.conn, batched: w.session.batched}
			open[w.transactionKey()], all = try, append(all, try)
		}
		try.include(w)
	}
	return slices.DeleteFunc(all, func(w *Wire) bool { return !w.Troubled && (w.upkeep() || w.Role() == history.Wait) })
}

// include adds a statement to a try, which is known by its first piece of work, and ends as its first failure did.
func (w *Wire) include(statement *Wire) {
	w.session.earlier = append(w.session.earlier, statement)
	if w.upkeep() && !statement.upkeep() {
		w.Head, w.Content, w.Index = statement.Head, statement.Content, statement.Index
	}
	if w.named == 0 {
		w.named, w.alsoNamed, w.TracedOnly = statement.named, statement.alsoNamed, statement.TracedOnly
	}
	if w.Succeeded {
		w.Ending, w.Status, w.UpstreamStatus = statement.Ending, statement.Status, statement.UpstreamStatus
	}
	if statement.trouble != nil {
		w.trouble = statement.trouble
	}
	w.To = max(w.To, statement.To)
	w.Hit, w.HitBy = w.Hit || statement.Hit, w.HitBy|statement.HitBy
	w.Succeeded, w.Troubled = w.Succeeded && statement.Succeeded, w.Troubled || statement.Troubled
}

// statements returns those of a whole try, or else nil.
func (w *Wire) statements() []*Wire {
	if w.session == nil || w.inTransaction() {
		return nil
	}
	return w.session.earlier
}
