package assert

import "time"

// DeadlinePropagates holds when each call tells the dependency how much time is left.
type DeadlinePropagates struct {
	Calls  `yaml:",inline"`
	Header string        `yaml:"header" doc:"The header that carries the time left; by default grpc-timeout, X-Request-Timeout-Ms or x-envoy-expected-rq-timeout-ms."`
	Budget time.Duration `yaml:"budget" chaos:"required,positive" doc:"The time that the target has for a whole request."`
}

func (*DeadlinePropagates) name() string { return "deadline_propagates" }
