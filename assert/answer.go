package assert

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/andybalholm/cascadia"
)

// Answer describes a response. Every field that is set must hold.
type Answer struct {
	Status      []Status          `yaml:"status" doc:"The status: 200, a class such as 2xx, a gRPC code, or a list of them."`
	Contains    []string          `yaml:"contains" doc:"Text that the body must contain."`
	NotContains []string          `yaml:"not_contains" doc:"Text that the body must not contain."`
	JSON        json.RawMessage   `yaml:"json" doc:"JSON that the body must include; further fields and items are allowed."`
	Header      map[string]string `yaml:"header" doc:"Headers that the response must carry; * in a value matches any text."`
	Selector    []string          `yaml:"selector" doc:"CSS selectors that must each match an element of the page."`
	Absent      []string          `yaml:"absent" doc:"CSS selectors that must match nothing on the page."`
}

func (a *Answer) empty() bool {
	return len(a.Status)+len(a.Contains)+len(a.NotContains)+len(a.JSON)+len(a.Header)+len(a.Selector)+len(a.Absent) == 0
}

func (a *Answer) validate() error {
	if slices.Contains(a.Contains, "") || slices.Contains(a.NotContains, "") {
		return fmt.Errorf("every body contains the empty text; give some text to look for")
	}
	for _, selector := range slices.Concat(a.Selector, a.Absent) {
		if _, err := cascadia.Compile(selector); err != nil {
			return fmt.Errorf("%q is not a CSS selector: %w", selector, err)
		}
	}
	return nil
}
