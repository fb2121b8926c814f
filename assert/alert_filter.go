package assert

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
)

// Alerts selects the alerts that a check looks at.
type Alerts struct {
	Name     string            `yaml:"name" chaos:"short" doc:"The alert's name; * matches any text."`
	Labels   map[string]string `yaml:"labels" doc:"Labels that the alert must have; * in a value matches any text."`
	Receiver string            `yaml:"receiver" doc:"Who must get it."`
	Stage    Stage             `yaml:"stage" doc:"How far it must have come; delivered if a receiver is given, and otherwise any."`
	Window   `yaml:",inline"`
}

// Stage is how far an alert has come: evaluated by Prometheus, routed by Alertmanager, or delivered.
type Stage string

// Values lists the stages in order.
func (Stage) Values() []string {
	return []string{string(history.Evaluated), string(history.Routed), string(history.Delivered)}
}

// UnmarshalText reads one of Values.
func (s *Stage) UnmarshalText(text []byte) error {
	if !slices.Contains(s.Values(), string(text)) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join(s.Values(), ", "))
	}
	*s = Stage(text)
	return nil
}

// MarshalText writes the stage as it is read.
func (s Stage) MarshalText() ([]byte, error) { return []byte(s), nil }

// Validate refuses a receiver at a stage that has none.
func (a *Alerts) Validate() error {
	if a.Receiver != "" && a.Stage == Stage(history.Evaluated) {
		return errors.New("an alert has no receiver until it is routed; use stage routed or delivered, or leave the receiver out")
	}
	return nil
}

func (a *Alerts) subject() string { return a.Name }
