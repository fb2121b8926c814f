// Package lockin writes scenarios that hold a target to what an audit saw. They extend the audited file, so that
// its substitutions and paths stay as they were written.
package lockin

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/scenarios"
)

// Source is the audited file.
type Source struct {
	File     *scenarios.File
	Scenario *scenarios.Scenario
	// Vars are those given on the command line, without which a scenario would not run the same target.
	Vars map[string]string
}

type scenario struct {
	// kind ends the file's name.
	kind, name, comment string
	seed                *int64
	phases              []phase
}

type phase struct {
	name   string
	length time.Duration
	// rate is 0 where the traffic keeps its own.
	rate      scenarios.Rate
	untilPass bool
	fault     string
	checks    []check
}

type check struct {
	text, comment string
	// gap means that the target would not pass it, so it is commented out.
	gap bool
}

// render gives the text of a scenario that is to be saved in dir.
func (s Source) render(sc scenario, dir string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "# %s\nextends: %s\nname: %s\n", display.Line(sc.comment), quote(s.pathFrom(dir)), quote(sc.name))
	if sc.seed != nil {
		fmt.Fprintf(&b, "seed: %d\n", *sc.seed)
	}
	if s.Scenario.Warmup == 0 {
		b.WriteString("warmup: 1s\n")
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

func (s Source) writeVars(b *strings.Builder) {
	var written []string
	for _, name := range slices.Sorted(maps.Keys(s.Vars)) {
		if value := s.Vars[name]; display.Redact(value, s.Scenario.Secrets()) != value {
			fmt.Fprintf(b, "# Run with --var %s=..., whose value is secret.\n", display.Line(name))
		} else {
			written = append(written, fmt.Sprintf("  %s: %s\n", quote(name), quote(value)))
		}
	}
	if len(written) > 0 {
		b.WriteString("vars:\n" + strings.Join(written, ""))
	}
}

func (p phase) write(b *strings.Builder) {
	fmt.Fprintf(b, "\n  - name: %s\n    for: %v\n", quote(p.name), p.length)
	if p.rate > 0 {
		fmt.Fprintf(b, "    rate: %v\n", p.rate)
	}
	if p.untilPass {
		b.WriteString("    until: pass\n")
	}
	if p.fault != "" {
		fmt.Fprintf(b, "    faults:\n      - %s\n", p.fault)
	}
	if slices.ContainsFunc(p.checks, func(c check) bool { return !c.gap }) {
		b.WriteString("    expect:\n")
	} else {
		b.WriteString("    # expect:\n")
	}
	for _, c := range p.checks {
		comment := display.Line(c.comment)
		switch {
		case c.gap:
			fmt.Fprintf(b, "      # Gap: %s\n      # - %s\n", comment, c.text)
		case comment != "":
			fmt.Fprintf(b, "      - %s # %s\n", c.text, comment)
		default:
			fmt.Fprintf(b, "      - %s\n", c.text)
		}
	}
}

var plain = regexp.MustCompile(`^(\.\.?/|[A-Za-z_])[\w./-]*( [\w./%-]+)*$`)

// quote makes text a scalar that stays that text, inside braces too, and is not substituted.
func quote(text string) string {
	if plain.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

// mapping joins the entries that are not empty.
func mapping(entries ...string) string {
	return "{" + strings.Join(slices.DeleteFunc(entries, func(entry string) bool { return entry == "" }), ", ") + "}"
}

func entry[T any](key string, value T) string { return fmt.Sprintf("%s: %v", key, value) }
