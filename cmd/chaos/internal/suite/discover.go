package suite

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Discover replaces each folder among paths with the scenario files in and below it, and drops repeats.
// Anything else is kept as it is, for the loader to judge.
func Discover(paths []string) ([]string, error) {
	var files []string
	for _, path := range paths {
		if info, err := os.Stat(path); err != nil || !info.IsDir() {
			files = append(files, filepath.Clean(path))
			continue
		}
		found, err := scenariosIn(path)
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

func scenariosIn(folder string) ([]string, error) {
	var files []string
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
		case !entry.IsDir() && !skipped && (extension == ".yaml" || extension == ".yml"):
			files = append(files, filepath.Join(folder, path))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("cannot list %s: %w", folder, err)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no scenario: no .yaml or .yml file whose name does not begin with _ or a dot", folder)
	}
	return files, nil
}
