package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
)

// Root is the folder of the checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(file, "..", "..", "..", "..")
}

var builds sync.Map // folder → func() (string, error)

// Compile builds the program in a folder, given from the root of the checkout as in "cmd/chaos", and returns its path.
// It does so once in a process. Programs are kept in .bin, so that the next test package need not link them again.
func Compile(folder string) (string, error) {
	build, _ := builds.LoadOrStore(folder, sync.OnceValues(func() (string, error) { return compile(folder) }))
	return build.(func() (string, error))()
}

func compile(folder string) (string, error) {
	if err := readSources(); err != nil {
		return "", err
	}
	program := filepath.Join(Root(), "examples", "internal", "e2e", ".bin", folder, filepath.Base(folder))
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	// Another test process may be running the program, so it is replaced by a rename. Building over a link to
	// the old one lets Go see that it is up to date.
	draft := fmt.Sprintf("%s.%d", program, os.Getpid())
	_ = os.Link(program, draft)
	defer os.Remove(draft)

	cmd := exec.Command("go", "build", "-buildvcs=false", "-o", draft, ".")
	cmd.Dir = filepath.Join(Root(), folder)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", folder, err, output)
	}
	return program, os.Rename(draft, program)
}

var installing sync.Mutex

// InstallPackages fetches the npm packages of an example, which its scenarios would otherwise all do at once.
func InstallPackages(folder string) error {
	installing.Lock()
	defer installing.Unlock()
	cmd := exec.Command("npm", "ci", "--no-audit", "--no-fund", "--fetch-retries=0")
	cmd.Dir = filepath.Join(Root(), folder)
	if _, err := os.Stat(filepath.Join(cmd.Dir, "node_modules")); err == nil {
		return nil
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci in %s: %w\n%s", folder, err, output)
	}
	return nil
}

// readSources lists the checkout's folders. `go test` cannot see what a child process reads, and would otherwise
// reuse a result after a change to the code or a scenario.
var readSources = sync.OnceValue(func() error {
	return filepath.WalkDir(Root(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != Root() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules") {
			return filepath.SkipDir
		}
		return err
	})
})
