package suite

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios"
)

// Discover replaces each folder among paths with the scenario files in and below it, and drops repeats.
// Anything else is kept as it is, for the loader to judge. The YAML files of other tools are named on notes.
func Discover(paths []string, notes io.Writer) ([]string, error) {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, filepath.Clean(path))
			continue
		}
		found, err := scenariosIn(path, notes)
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(files, func(file string) bool {
		absolute, _ := filepath.Abs(file)
		repeated := seen[absolute]
		seen[absolute] = true
		return repeated
	}), nil
}

func scenariosIn(folder string, notes io.Writer) ([]string, error) {
	var files, foreign []string
	err := fs.WalkDir(os.DirFS(folder), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		name := entry.Name()
		skipped := strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") || name == "node_modules"
		extension := strings.ToLower(filepath.Ext(name))
		switch {
		case entry.IsDir() && skipped:
			return fs.SkipDir
		case entry.IsDir(), skipped, extension != ".yaml" && extension != ".yml":
		case scenarios.IsForeign(filepath.Join(folder, path)):
			foreign = append(foreign, filepath.Join(folder, path))
		default:
			files = append(files, filepath.Join(folder, path))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", folder, err)
	}
	for _, path := range foreign {
		fmt.Fprintf(notes, "%s: passed over, since it is no scenario\n", path)
	}
	if len(files) == 0 && len(foreign) > 0 {
		return nil, fmt.Errorf("%s holds no scenario; chaos init writes one to start from", folder)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no scenario: no .yaml or .yml file whose name does not begin with _ or a dot", folder)
	}
	return files, nil
}
