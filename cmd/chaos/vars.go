package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios"
)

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
