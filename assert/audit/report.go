// Package audit reads the history of an audit: how the target fared under each fault, and which weaknesses that
// shows. It does no I/O and reads no clock. Start with a [Reader]; the other types are those of the JSON report.
package audit

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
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
	// Protocol and Store are as in [history.Dependency].
	Protocol string        `json:"protocol,omitempty"`
	Store    history.Store `json:"store,omitempty"`
	// PartOf names the dependency that this is a replica or a standby of, and that it was audited with.
	PartOf string `json:"part_of,omitempty"`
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

func (d Duration) String() string { return format.Duration(d.D()) }

// MarshalJSON writes milliseconds.
func (d Duration) MarshalJSON() ([]byte, error) {
	return json.Marshal(float64(d.D().Microseconds()) / 1000)
}

// UnmarshalJSON reads milliseconds.
func (d *Duration) UnmarshalJSON(data []byte) error {
	var ms float64
	err := json.Unmarshal(data, &ms)
	*d = Duration(time.Duration(ms * float64(time.Millisecond)).Round(time.Microsecond))
	return err
}

// Use finds how a traffic uses a dependency, or returns nil.
func (r Report) Use(dependency, traffic string) *Use {
	for _, d := range r.Dependencies {
		for i, u := range d.Uses {
			if d.Name == dependency && u.Traffic == traffic {
				return &d.Uses[i]
			}
		}
	}
	return nil
}

// Shortfall tells why the audit is not whole, or is "".
func (r Report) Shortfall() string {
	if r.Ending == history.Completed {
		return ""
	}
	return fmt.Sprintf("The audit is incomplete (%s): %s", strings.ReplaceAll(string(r.Ending), "_", " "), r.Reason)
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
