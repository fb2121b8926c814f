package assert

import "errors"

// FallbackRenders holds when every request without a successful call gets the given answer, and the baseline did not.
type FallbackRenders struct {
	Answer   `yaml:",inline"`
	Proxy    string `yaml:"proxy" chaos:"ref=proxy" doc:"The dependency that the fallback stands in for; by default, those that the phase disturbs."`
	Match    *Match `yaml:"match" doc:"Look only at the calls that match."`
	Requests `yaml:",inline"`
}

func (*FallbackRenders) name() string { return "fallback_renders" }

// Validate refuses a check that does not describe the fallback.
func (c *FallbackRenders) Validate() error {
	if c.empty() {
		return errors.New("describe the fallback with status, contains, not_contains, json, header, selector or absent")
	}
	return c.validate()
}
