package assert

// NoDuplicateWrites holds when no write was repeated, unless under one unchanged idempotency key.
type NoDuplicateWrites struct {
	Calls `yaml:",inline"`
}

func (*NoDuplicateWrites) name() string { return "no_duplicate_writes" }
