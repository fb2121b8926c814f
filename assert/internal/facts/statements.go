package facts

import "github.com/chaos/chaos/assert/history"

// Statements returns those of a try at a transaction, in order. It is empty for any other call.
func (c *Call) Statements() []*Wire { return c.statements() }

// Committed tells what became of a try at a transaction.
func (c *Call) Committed() Effect { return commitEffect(c.statements()) }

// commitEffect is Applied if a commit among the statements was, and NoEffect if none can have been.
func commitEffect(statements []*Wire) Effect {
	committed := NoEffect
	for _, w := range statements {
		if w.Role() == history.Commit && committed != Applied && w.Effect != NoEffect {
			committed = w.Effect
		}
	}
	return committed
}
