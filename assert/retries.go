package assert

import (
	"errors"
	"fmt"
)

// Retries holds when the target repeats failed calls in the given way.
type Retries struct {
	Calls            `yaml:",inline"`
	MinAttempts      int     `yaml:"min_attempts" chaos:"positive" doc:"A request whose calls all fail must make at least this many, the first included."`
	MaxAttempts      int     `yaml:"max_attempts" chaos:"positive" doc:"No request may make more attempts than this, the first included."`
	MaxAmplification float64 `yaml:"max_amplification" chaos:"positive" doc:"Calls per request may be at most this many times the baseline's."`
	Backoff          bool    `yaml:"backoff" doc:"The pauses between attempts must grow."`
	Jitter           bool    `yaml:"jitter" doc:"The pauses must differ from one request to the next."`
	HonorsRetryAfter bool    `yaml:"honors_retry_after" doc:"No retry may come sooner than Retry-After asked."`
}

func (*Retries) name() string { return "retries" }

// Validate refuses a check that asks nothing, or the impossible.
func (c *Retries) Validate() error {
	switch {
	case c.MinAttempts == 0 && c.MaxAttempts == 0 && c.MaxAmplification == 0 && !c.Backoff && !c.Jitter && !c.HonorsRetryAfter:
		return errors.New("give min_attempts, max_attempts, max_amplification, backoff, jitter or honors_retry_after")
	case c.MaxAttempts > 0 && c.MinAttempts > c.MaxAttempts:
		return fmt.Errorf("min_attempts (%d) is above max_attempts (%d)", c.MinAttempts, c.MaxAttempts)
	case c.Backoff && c.MaxAttempts > 0 && c.MaxAttempts < 3:
		return errors.New("backoff compares two pauses, which takes three attempts; raise max_attempts or leave backoff out")
	}
	return nil
}
