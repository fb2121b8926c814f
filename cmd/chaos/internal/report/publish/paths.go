package publish

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chaos/chaos/cmd/chaos/internal/atomicfile"
)

// Paths tell where to write. An empty one is not written, and "-" is the standard output.
type Paths struct{ JSON, JUnit, Markdown, HTML, History string }

type destination struct{ flag, path string }

func (p Paths) destinations() []destination {
	var used []destination
	for _, d := range []destination{
		{"--json", p.JSON}, {"--junit", p.JUnit}, {"--markdown", p.Markdown}, {"--html", p.HTML}, {"--history", p.History},
	} {
		if d.path != "" {
			used = append(used, d)
		}
	}
	return used
}

// UseStdout reports whether one of them is the standard output.
func (p Paths) UseStdout() bool {
	for _, d := range p.destinations() {
		if isStdout(d.path) {
			return true
		}
	}
	return false
}

// Check finds, before anything runs, a path that cannot be written or that would overwrite an input or another report.
func (p Paths) Check(inputs []string) error {
	all := p.destinations()
	for i, d := range all {
		for _, earlier := range all[:i] {
			if d.path != os.DevNull && (samePath(d.path, earlier.path) || isStdout(d.path) && isStdout(earlier.path)) {
				return fmt.Errorf("%s and %s both name %s", earlier.flag, d.flag, d.path)
			}
		}
		if isStdout(d.path) {
			continue
		}
		for _, input := range inputs {
			if samePath(d.path, input) {
				return fmt.Errorf("%s would overwrite %s, which is being read", d.flag, input)
			}
		}
		// `chaos run --json a.yaml b.yaml` takes the first scenario for the flag's value.
		if extension := filepath.Ext(d.path); extension == ".yaml" || extension == ".yml" {
			return fmt.Errorf("%s takes the file to write, and %s is named like a scenario", d.flag, d.path)
		}
		if err := atomicfile.Check(d.path); err != nil {
			return fmt.Errorf("%s: %w", d.flag, err)
		}
	}
	return nil
}

func isStdout(path string) bool { return path == "-" || path == "/dev/stdout" }

func samePath(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}
