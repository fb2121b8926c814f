// Package audit holds what an audit found, and words it. Its subpackages find it: experiment drives a target,
// infer reads the history, and lockin turns the result into scenarios.
package audit

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

const (
	// Version is the format version of the JSON report. Fields may be added without changing it.
	Version = 1
	// Kind tells an audit's report from a run's.
	Kind = "audit"
)

// Endings that only an audit has.
const (
	NotRecovered history.Ending = "not_recovered"
	NoCalls      history.Ending = "no_calls"
)

// Report is the result of an audit. Wherever a pointer is nil, that experiment was not made.
type Report struct {
	Version  int            `json:"version"`
	Kind     string         `json:"kind"`
	Name     string         `json:"name"`
	File     string         `json:"file"`
	Seed     int64          `json:"seed"`
	Start    time.Time      `json:"start,omitzero"`
	Duration Duration       `json:"duration_ms"`
	Ending   history.Ending `json:"ending"`
	Reason   string         `json:"reason,omitempty"`

	Dependencies []Dependency `json:"dependencies"`
	Pairs        []Pair       `json:"pairs,omitempty"`
	// Findings are ranked, the gravest first.
	Findings []Finding `json:"findings"`
	// Notes tell what was left out, and why.
	Notes     []string `json:"notes,omitempty"`
	Leftovers []string `json:"leftovers,omitempty"`
}

// Dependency is what stands behind one proxy.
type Dependency struct {
	Name string `json:"name"`
	TCP  bool   `json:"tcp,omitempty"`
	Stub bool   `json:"stub,omitempty"`
	// Uses has an entry for each traffic that was seen to call it.
	Uses []Use `json:"traffic"`
}

// Pair is one traffic's fate with two dependencies down, each of which it survives alone.
type Pair struct {
	Traffic      string    `json:"traffic"`
	Dependencies [2]string `json:"dependencies"`
	Reaction     Reaction  `json:"reaction"`
}

// Duration is stored in milliseconds.
type Duration time.Duration

// D is d as the standard type.
func (d Duration) D() time.Duration { return time.Duration(d) }

func (d Duration) String() string { return display.Duration(d.D()) }

// MarshalJSON writes milliseconds.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(display.Millis(d.D())) }

// UnmarshalJSON reads milliseconds.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var ms float64
	err := json.Unmarshal(data, &ms)
	*d = Duration(display.FromMillis(ms).Round(time.Microsecond))
	return err
}

// WriteJSON writes the report in its stored form.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// Parse reads what WriteJSON wrote, in this or an earlier release. The path names it in errors.
func Parse(path string, data []byte) (Report, error) {
	var r Report
	err := json.Unmarshal(data, &r)
	switch {
	case r.Version > Version:
		return Report{}, fmt.Errorf("%s is an audit of version %d, and this chaos reads up to version %d; upgrade chaos", path, r.Version, Version)
	case err != nil:
		return Report{}, fmt.Errorf("%s is not a whole report from chaos audit --json: %w", path, err)
	case r.Version < 1 || r.Kind != Kind || r.Ending == "":
		return Report{}, fmt.Errorf("%s is not a report from chaos audit --json: it lacks a version, a kind or an ending", path)
	}
	return r, nil
}
