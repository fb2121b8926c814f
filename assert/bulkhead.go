package assert

// BulkheadHolds holds when demand went past the limit and calls in flight did not.
type BulkheadHolds struct {
	Calls         `yaml:",inline"`
	MaxConcurrent int `yaml:"max_concurrent" chaos:"required,positive" doc:"At most this many calls may be in flight at once, per replica."`
}

func (*BulkheadHolds) name() string { return "bulkhead_holds" }
