package facts

// Statements returns those of a try at a transaction, in order. It is empty for any other call.
func (c *Call) Statements() []*Wire { return c.statements() }
