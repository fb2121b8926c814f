package facts

import (
	"slices"
	"strings"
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
	// commit is the statement that ended its transaction with a commit, or tried to.
	commit *Wire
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

func (w *Wire) sameTransaction(other *Wire) bool {
	return w.inTransaction() && other.inTransaction() && w.transactionKey() == other.transactionKey()
}

// batchWindow is how soon the commands of a pipeline follow each other. They are written at once, so only the
// proxy's reading parts them.
const batchWindow = 2 * time.Millisecond

// readSessions links the statements of each transaction, and works out which of their writes lasted.
func (r *Run) readSessions(calls []*Wire) {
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
		undoToSavepoints(statements)
		settleWrites(statements)
		r.shareRequest(statements)
	}
}

// undoToSavepoints takes the effect from the writes that a ROLLBACK TO undid.
func undoToSavepoints(statements []*Wire) {
	savepoints := map[string]int{}
	for i, w := range statements {
		if w.Statement.Command != "SAVEPOINT" && w.Statement.Command != "ROLLBACK" {
			continue
		}
		shape := strings.TrimRight(w.Statement.Shape, "; ")
		name := strings.ToLower(shape[strings.LastIndexByte(shape, ' ')+1:])
		since, known := savepoints[name]
		if w.Statement.Command == "ROLLBACK" && !known {
			continue
		}
		if w.Statement.Command == "ROLLBACK" {
			for _, undone := range statements[since:i] {
				undone.Effect = NoEffect
			}
		}
		savepoints[name] = i
	}
}

// settleWrites lets the writes of a transaction last only as surely as its commit did.
func settleWrites(statements []*Wire) {
	commit, troubled := commitAmong(statements), slices.ContainsFunc(statements, func(w *Wire) bool { return w.Troubled })
	for _, w := range statements {
		w.session.inDoubt, w.session.commit = troubled, commit
		switch {
		case !w.writes() || w.Effect == NoEffect:
		case commit == nil:
			w.Effect = NoEffect
		case commit.Effect != Applied:
			w.Effect = commit.Effect
		}
	}
}

// commitAmong returns the commit that was applied, or else the last one that was tried, or nil.
func commitAmong(statements []*Wire) (commit *Wire) {
	for _, w := range statements {
		if w.Role() == history.Commit && (commit == nil || commit.Effect != Applied) {
			commit = w
		}
	}
	return commit
}

// shareRequest puts a transaction's statements down to the one request that some of them name, while that is in flight.
func (r *Run) shareRequest(statements []*Wire) {
	var named int32
	for _, w := range statements {
		if w.alsoNamed != nil || w.named != 0 && named != 0 && w.named != named {
			return
		}
		named = max(named, w.named)
	}
	request := r.requestWithID(int(named))
	for _, w := range statements {
		if request != nil && w.named == 0 && request.Life().Has(w.From) {
			w.named, w.TracedOnly = named, true
		}
	}
}

// finalStep is the call that makes a write last: the commit of its transaction, or else the write itself.
func (w *Wire) finalStep() *Wire {
	if w.inTransaction() && w.session.commit != nil && w.writes() {
		return w.session.commit
	}
	return w
}
