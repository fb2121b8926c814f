// Package gates writes scenarios that hold a target to what an audit saw, and scenarios that repeat its findings. They
// extend the audited file, so that all its keys, substitutions and paths stay as they were written.
package gates

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

// GapMark begins the comment above a check that is commented out because the target does not pass it yet.
const GapMark = "# Gap: "

// Source is the audited file, and the history of its audit.
type Source struct {
	File     *scenarios.File
	Scenario *scenarios.Scenario
	History  *history.History
}

// Scenario is a file that is yet to be written.
type Scenario struct {
	// FileName has no folder.
	FileName string

	name, comment string
	seed          *int64
	phases        []phase
}

type phase struct {
	name   string
	length time.Duration
	// rate is 0 where the traffic keeps its own.
	rate      scenarios.Rate
	onlyStep  string
	untilPass bool
	faults    []string
	checks    []*check
	// part is equal for the phases of a gate that repeat one experiment. It is 0 for the baseline.
	part int
}

type check struct {
	text, comment string
	// gap means that the target does not pass it, so it is commented out.
	gap bool
	// guess means that the audit did not quite see it hold. If it fails, it is left out and is no gap.
	guess bool
	// looser, if set, is kept beside the check if that turns out to be a gap, so that something still holds the target.
	looser *check
}

// Render gives the text of a scenario that is to be saved in dir.
func (s Source) Render(sc Scenario, dir string) string {
	var b strings.Builder
	base := "extends: " + flow.Quote(s.pathFrom(dir))
	if s.File.Path() == scenarios.Unsaved {
		base = strings.TrimSpace(string(s.File.Source()))
	}
	fmt.Fprintf(&b, "# %s\n%s\nname: %s\n", oneLine(sc.comment), base, flow.Quote(sc.name))
	if sc.seed != nil {
		fmt.Fprintf(&b, "seed: %d\n", *sc.seed)
	}
	if s.Scenario.Warmup == 0 {
		fmt.Fprintf(&b, "warmup: %v\n", defaultWarmup)
	}
	s.writeVars(&b)
	b.WriteString("\nphases:")
	for _, p := range sc.phases {
		p.write(&b)
	}
	return b.String()
}

func (s Source) pathFrom(dir string) string {
	// The loader joins paths without following links, and so does Rel.
	path := filepath.Join(s.Scenario.Dir, filepath.Base(s.File.Path()))
	if dir, err := filepath.Abs(dir); err == nil {
		if relative, err := filepath.Rel(dir, path); err == nil {
			path = relative
		}
	}
	return filepath.ToSlash(path)
}

// writeVars repeats the values from the command line, without which a scenario would not run the same target.
func (s Source) writeVars(b *strings.Builder) {
	var written []string
	given := s.File.Values()
	for _, name := range s.History.Audit.Vars {
		switch value, used := given["var."+name]; {
		case !used:
		case value != s.History.Values["var."+name] || strings.Contains(value, "REDACTED"): // The recorder has masked it.
			fmt.Fprintf(b, "# Run with --var %s=..., whose value is secret.\n", oneLine(name))
		default:
			written = append(written, fmt.Sprintf("  %s: %s\n", flow.Quote(name), flow.Quote(value)))
		}
	}
	if len(written) > 0 {
		b.WriteString("vars:\n" + strings.Join(written, ""))
	}
}

func (p phase) write(b *strings.Builder) {
	live := slices.ContainsFunc(p.checks, func(c *check) bool { return !c.gap })
	fmt.Fprintf(b, "\n  - name: %s\n    for: %v\n", flow.Quote(p.name), p.length)
	if p.rate > 0 {
		fmt.Fprintf(b, "    rate: %v\n", p.rate)
	}
	if p.onlyStep != "" {
		fmt.Fprintf(b, "    only_step: %s\n", flow.Quote(p.onlyStep))
	}
	if p.untilPass && live {
		b.WriteString("    until: pass\n")
	}
	if len(p.faults) > 0 {
		fmt.Fprintf(b, "    faults:\n      - %s\n", strings.Join(p.faults, "\n      - "))
	}
	if live {
		b.WriteString("    expect:\n")
	} else if len(p.checks) > 0 {
		b.WriteString("    # expect:\n")
	}
	for _, c := range p.checks {
		switch comment := oneLine(c.comment); {
		case c.gap:
			fmt.Fprintf(b, "      %s%s\n      # - %s\n", GapMark, comment, c.text)
		case comment != "":
			fmt.Fprintf(b, "      - %s # %s\n", c.text, comment)
		default:
			fmt.Fprintf(b, "      - %s\n", c.text)
		}
	}
}

// oneLine keeps the target's own words inside a comment.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }), " ")
}
