// Package diff compares two reports of runs, or of audits, and leaves out what is only noise.
package diff

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

// Kind tells what a difference means.
type Kind string

// The kinds of difference.
const (
	Worse Kind = "worse"
	// Unknown is something that one of the reports could not measure.
	Unknown Kind = "unknown"
	Changed Kind = "changed"
	Better  Kind = "better"
)

// Difference is one line of a comparison.
type Difference struct {
	Kind          Kind
	Subject, Text string
}

// Differences are in the order of their kinds.
type Differences []Difference

func (d *Differences) add(kind Kind, subject, format string, args ...any) {
	*d = append(*d, Difference{kind, subject, fmt.Sprintf(format, args...)})
}

// Count is the number of differences of a kind.
func (d Differences) Count(kind Kind) int {
	return len(slices.DeleteFunc(slices.Clone(d), func(one Difference) bool { return one.Kind != kind }))
}

// Write prints a line for each, and a summary.
func (d Differences) Write(w io.Writer) {
	for _, one := range d {
		fmt.Fprintln(w, display.Defuse(fmt.Sprintf("%-8s %s: %s", one.Kind, display.Line(one.Subject), display.Line(one.Text))))
	}
	switch {
	case len(d) == 0:
		fmt.Fprintln(w, "No difference beyond noise.")
	case d.Count(Worse) > 0:
		fmt.Fprintf(w, "\n%s.\n", display.Count(d.Count(Worse), "regression"))
	case d.Count(Unknown) > 0:
		fmt.Fprintln(w, "\nNo regression was seen, but not everything could be compared.")
	default:
		fmt.Fprintln(w, "\nNo regression.")
	}
}

// Files compares the JSON reports of two runs, or of two audits.
func Files(before, after string) (Differences, error) {
	a, err := read(before)
	if err != nil {
		return nil, err
	}
	b, err := read(after)
	if err != nil {
		return nil, err
	}
	var d Differences
	switch {
	case a.audit != nil && b.audit != nil:
		d = Audits(*a.audit, *b.audit)
	case a.audit == nil && b.audit == nil:
		d = Runs(a.run, b.run)
	default:
		return nil, fmt.Errorf("of %s and %s, one is from chaos run and one from chaos audit; compare two of a kind", before, after)
	}
	order := []Kind{Worse, Unknown, Changed, Better}
	slices.SortStableFunc(d, func(a, b Difference) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	return d, nil
}

// stored is a run, unless audit is set.
type stored struct {
	run   report.Report
	audit *audit.Report
}

// maxSize keeps a history, or an endless file, from being read whole.
const maxSize = 256 << 20

// read opens the file once, since it may be a pipe, as in <(git show main:audit.json).
func read(path string) (s stored, err error) {
	file, err := os.Open(path)
	if err != nil {
		return s, err
	}
	defer file.Close()
	var data json.RawMessage
	var head struct{ Kind string }
	if err = json.NewDecoder(io.LimitReader(file, maxSize)).Decode(&data); err == nil {
		err = json.Unmarshal(data, &head)
	}
	switch {
	case err != nil:
		return s, fmt.Errorf("%s is not a whole report from chaos run --json or chaos audit --json: %w", path, err)
	case head.Kind == audit.Kind:
		s.audit = new(audit.Report)
		*s.audit, err = audit.Parse(path, data)
	default:
		s.run, err = report.ParseJSON(path, data)
	}
	return s, err
}

// noise is how far two measurements of the same thing may lie apart: by a factor, or by an amount.
type noise struct{ factor, amount float64 }

func timeNoise(factor float64, amount time.Duration) noise {
	return noise{factor, display.Millis(amount)}
}

var timeoutNoise = timeNoise(1.25, 50*time.Millisecond)

func (n noise) exceeded(a, b float64) bool {
	return max(a, b) > min(a, b)*n.factor && math.Abs(a-b) > n.amount
}

func judge(worse bool) Kind {
	if worse {
		return Worse
	}
	return Better
}

// worseIf is for a figure that has no better direction, only a risky one.
func worseIf(risky bool) Kind {
	if risky {
		return Worse
	}
	return Changed
}
