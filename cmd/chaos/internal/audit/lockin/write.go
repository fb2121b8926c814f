package lockin

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chaos/chaos/cmd/chaos/internal/atomicfile"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
	"github.com/chaos/chaos/scenarios"
)

var kinds = []string{hangs, fails, retries, crowded, losesReplies}

// unsafeInName includes a leading _ or dot, for which a run of the folder would skip the file.
var unsafeInName = regexp.MustCompile(`^[_.]+|[^\pL\pN_.-]+`)

func fileName(parts ...string) string {
	return unsafeInName.ReplaceAllString(strings.Join(parts, "-"), "") + ".yaml"
}

// Check finds, before an audit, why its scenarios could not be written to dir. The files may have been edited since
// an earlier audit, so they are replaced only with force.
func (s Source) Check(dir string, only []string, force bool) error {
	audited, _ := os.Stat(s.File.Path())
	for _, proxy := range s.Scenario.Proxies {
		if len(only) > 0 && !slices.Contains(only, proxy.Name) {
			continue
		}
		for _, path := range possiblePaths(dir, proxy.Name, s.Scenario.Traffic) {
			switch info, err := os.Stat(path); {
			case err != nil:
			case os.SameFile(info, audited):
				return fmt.Errorf("it would overwrite %s, which is being audited", path)
			case !force:
				return fmt.Errorf("%s exists; add --force to replace it", path)
			}
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return atomicfile.Check(filepath.Join(dir, "scenario.yaml"))
}

func possiblePaths(dir, proxy string, traffic []scenarios.Traffic) (paths []string) {
	for _, kind := range kinds {
		paths = append(paths, filepath.Join(dir, fileName(proxy, kind)))
		for _, t := range traffic {
			paths = append(paths, filepath.Join(dir, fileName(proxy, t.Name, kind)))
		}
	}
	return paths
}

// Write saves the scenarios for a report in dir, and returns their paths.
func (s Source) Write(dir string, r audit.Report) (paths []string, err error) {
	for _, d := range r.Dependencies {
		for _, u := range d.Uses {
			for _, sc := range s.subject(d, u).scenarios() {
				path := filepath.Join(dir, fileName(d.Name, sc.kind))
				if len(d.Uses) > 1 {
					path = filepath.Join(dir, fileName(d.Name, u.Traffic, sc.kind))
				}
				if slices.Contains(paths, path) {
					return paths, fmt.Errorf("two scenarios would both be %s; rename a proxy or a traffic", path)
				}
				if err := save(path, s.render(sc, dir)); err != nil {
					return paths, err
				}
				paths = append(paths, path)
			}
		}
	}
	return paths, nil
}

func save(path, text string) error {
	file, err := atomicfile.Create(path)
	if err != nil {
		return err
	}
	_, err = io.WriteString(file, text)
	return file.Finish(err)
}
