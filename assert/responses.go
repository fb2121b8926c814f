package assert

import (
	"errors"
	"time"
)

// Responses holds when the answers to requests have the given properties.
type Responses struct {
	Answer      `yaml:",inline"`
	P50         time.Duration `yaml:"p50" chaos:"positive" doc:"Half of the requests must be answered within this time."`
	P95         time.Duration `yaml:"p95" chaos:"positive" doc:"95% of the requests must be answered within this time."`
	P99         time.Duration `yaml:"p99" chaos:"positive" doc:"99% of the requests must be answered within this time."`
	Max         time.Duration `yaml:"max" chaos:"positive" doc:"Every request must be answered within this time."`
	SuccessRate *Share        `yaml:"success_rate" doc:"The share of requests whose answer must match; 100% by default."`
	Requests    `yaml:",inline"`
}

func (*Responses) name() string { return "responses" }

// Validate refuses a check that could not fail.
func (c *Responses) Validate() error {
	if c.SuccessRate != nil && *c.SuccessRate == 0 && c.P50+c.P95+c.P99+c.Max == 0 {
		return errors.New("a success_rate of 0 always holds; give a higher one, or a limit such as p99")
	}
	return c.validate()
}
