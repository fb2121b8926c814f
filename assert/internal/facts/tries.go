package facts

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// tries makes one call of each try at a transaction. It leaves out logins and housekeeping that went well, and
// calls that wait by design, since they show nothing of how the target treats its dependency.
func (r *Run) tries(calls []*Wire) []*Wire {
	var all []*Wire
	open, requests := map[transactionKey]*Wire{}, r.InFlight(Always, r.Direct(), nil)
	for _, w := range calls {
		if !w.inTransaction() {
			all = append(all, w)
			continue
		}
		before := open[w.transactionKey()]
		retry := before != nil && before.retriedBy(w)
		// A connection that never commits reads for one request after another in the same transaction.
		nextRequest := before != nil && w.Role() == history.Read && requests.LastEnd(before.From) < w.From && requests.LastEnd(w.From) >= w.From
		if before == nil || retry || nextRequest {
			try := new(*w)
			try.session = &session{conn: w.session.conn, batched: w.session.batched}
			if retry && !nextRequest {
				try.Head, try.Content = before.Head, before.Content
			}
			open[w.transactionKey()], all = try, append(all, try)
		}
		open[w.transactionKey()].include(w)
	}
	return slices.DeleteFunc(all, func(w *Wire) bool { return !w.Troubled && (w.upkeep() || w.Role() == history.Wait) })
}

// retriedBy reports whether a statement repeats one of a try that has failed, without ending the transaction. That
// happens after a rollback to a savepoint, or after an error that undoes only its own statement.
func (w *Wire) retriedBy(statement *Wire) bool {
	return !w.Succeeded && !statement.upkeep() && !statement.session.batched &&
		slices.ContainsFunc(w.session.earlier, func(e *Wire) bool { return e.Asked() == statement.Asked() })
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

// Statements returns those of a try at a transaction, in order. It is empty for any other call.
func (w *Wire) Statements() []*Wire {
	if w.session == nil || w.inTransaction() {
		return nil
	}
	return w.session.earlier
}

// Committed tells what became of a try at a transaction.
func (w *Wire) Committed() Effect {
	if commit := commitAmong(w.Statements()); commit != nil {
		return commit.Effect
	}
	return NoEffect
}
