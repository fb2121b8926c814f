// Package suite finds scenario files, and runs and judges them or their saved histories.
package suite

import (
	"fmt"

	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit"
)

// Entry is a scenario file. If it cannot be run, it has only Path and Err.
type Entry struct {
	Path string
	File *scenarios.File
	// Scenario has stand-ins for what only a run knows.
	Scenario *scenarios.Scenario
	Err      error
}

// Load reads a file that is to be run.
func Load(path string, vars map[string]string) Entry {
	entry, err := load(path, scenarios.Options{Vars: vars})
	if err == nil && len(entry.Scenario.Phases) == 0 {
		err = fmt.Errorf("%s has no phases, so there is nothing to run; add some, or begin its name with _ if other files extend it", path)
	}
	if err != nil {
		return Entry{Path: path, Err: err}
	}
	return entry
}

func load(path string, o scenarios.Options) (Entry, error) {
	file, err := scenarios.Load(path, o)
	if err != nil {
		return Entry{}, err
	}
	scenario, err := file.Resolve(o.Values)
	return Entry{Path: path, File: file, Scenario: scenario}, err
}

// gapNotes tell of the checks that an audit wrote commented out, and that still are.
func (e Entry) gapNotes() (notes []string) {
	for _, gap := range audit.Gaps(e.File) {
		notes = append(notes, "A check is still commented out as a gap: "+gap)
	}
	return notes
}
