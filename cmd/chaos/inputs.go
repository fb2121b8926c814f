package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios"
)

// scenarioFiles replaces each folder among the arguments by the scenarios in it.
func scenarioFiles(args []string) ([]string, error) {
	var paths []string
	for _, arg := range args {
		if info, err := os.Stat(arg); err != nil || !info.IsDir() {
			paths = append(paths, arg)
			continue
		}
		entries, err := os.ReadDir(arg)
		if err != nil {
			return nil, err
		}
		before := len(paths)
		for _, entry := range entries {
			name, extension := entry.Name(), strings.ToLower(filepath.Ext(entry.Name()))
			if !entry.IsDir() && (extension == ".yaml" || extension == ".yml") && name[0] != '_' && name[0] != '.' {
				paths = append(paths, filepath.Join(arg, name))
			}
		}
		if len(paths) == before {
			return nil, fmt.Errorf("%s holds no scenario: no *.yaml or *.yml file, apart from those that start with _", arg)
		}
	}
	return paths, nil
}

// varFlag collects --var NAME=VALUE. Unlike pflag's own map flag, it leaves commas and quotes in a value alone.
type varFlag map[string]string

func (v *varFlag) Set(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return errors.New("write NAME=VALUE")
	}
	if *v == nil {
		*v = varFlag{}
	}
	(*v)[name] = value
	return nil
}

func (*varFlag) String() string { return "" }
func (*varFlag) Type() string   { return "NAME=VALUE" }

// checkUsed refuses a var that none of the files has, since a misspelt one would test something else in silence.
func (v *varFlag) checkUsed(files ...*scenarios.File) error {
	for _, name := range slices.Sorted(maps.Keys(*v)) {
		uses := func(f *scenarios.File) bool { _, ok := f.Values()["var."+name]; return ok }
		if !slices.ContainsFunc(files, uses) {
			return fmt.Errorf("--var %s: no scenario has this under vars or uses ${var.%[1]s}", name)
		}
	}
	return nil
}
