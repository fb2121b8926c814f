package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/examples/internal/e2e"
)

// program is a scenario file of this folder. It starts a real program, and ends with what is known about it.
type program struct {
	name string
	// scenario is the text before the keys below, in which changes are made.
	scenario string

	// Truth is what the program's config implies, in the words of [statements].
	Truth map[string]alternatives `yaml:"x-truth"`
	// Findings must all be reported. Those in MayFind are true as well, but rest on a figure that may go unmeasured.
	Findings []string `yaml:"x-findings"`
	MayFind  []string `yaml:"x-may-find"`
	Changes  []change `yaml:"x-changes"`
}

// change makes a config worse in one place.
type change struct {
	Name, Old, New string
	// Gate is the one that is likeliest to catch it. It is run first, which only saves time.
	Gate string
}

// alternatives are the statements that are true, where timing decides which of them an audit sees.
type alternatives []string

func (a *alternatives) UnmarshalYAML(node *yaml.Node) error {
	*a = strings.Split(node.Value, " or ")
	return nil
}

func folder() string { return filepath.Join(e2e.Root(), "examples", "interop", "programs") }

// loadPrograms reads the named programs, or else all.
func loadPrograms(names ...string) (programs []program, err error) {
	if len(names) == 0 {
		paths, _ := filepath.Glob(filepath.Join(folder(), "*.yaml"))
		for _, path := range paths {
			names = append(names, strings.TrimSuffix(filepath.Base(path), ".yaml"))
		}
	}
	for _, name := range names {
		p, err := loadProgram(name)
		if err != nil {
			return nil, fmt.Errorf("%s.yaml: %w", name, err)
		}
		programs = append(programs, p)
	}
	return programs, nil
}

func loadProgram(name string) (program, error) {
	text, err := os.ReadFile(filepath.Join(folder(), name+".yaml"))
	if err != nil {
		return program{}, err
	}
	p := program{name: name}
	if err := yaml.Unmarshal(text, &p); err != nil {
		return p, err
	}
	p.scenario, _, _ = strings.Cut(string(text), "\nx-truth:")
	for _, c := range p.Changes {
		if n := strings.Count(p.scenario, c.Old); n != 1 {
			return p, fmt.Errorf("the change %q replaces %q, which occurs %d times, not once", c.Name, c.Old, n)
		}
	}
	return p, nil
}
