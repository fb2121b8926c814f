// Package subst finds the ${…} substitutions in a text, and puts their values safely into shell commands.
package subst

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Part is a stretch of a text: literal, or one substitution.
type Part struct {
	// Source is the part as it was written.
	Source string
	// Name is what is substituted, as in "env.HOME". It is empty for literal text.
	Name string
	// Text is the literal text with its escapes undone, or the source of the default.
	Text       string
	HasDefault bool
}

// maxNesting bounds the work, since each default is read again at every level.
const maxNesting = 8

var opening = regexp.MustCompile(`\$\$\{|\$\{(port|proxy|alerts|env|var|request|run|tls)\.`)

// Split cuts text into its parts. A ${…} that is none of ours, as in a shell command, is literal.
func Split(text string) ([]Part, error) {
	var parts []Part
	for strings.Contains(text, "${") {
		at := opening.FindStringIndex(text)
		if at == nil {
			break
		}
		part, err := first(text[at[0]:])
		if err != nil {
			return nil, err
		}
		parts = append(parts, Part{Source: text[:at[0]], Text: text[:at[0]]}, part)
		text = text[at[0]+len(part.Source):]
	}
	parts = append(parts, Part{Source: text, Text: text})
	return slices.DeleteFunc(parts, func(p Part) bool { return p.Source == "" }), nil
}

// first reads the escape or the substitution that text begins with.
func first(text string) (Part, error) {
	if strings.HasPrefix(text, "$$") {
		return Part{Source: "$${", Text: "${"}, nil
	}
	depth := 0
	for i, r := range text {
		switch r {
		case '{':
			depth++
			if depth > maxNesting {
				return Part{}, fmt.Errorf("defaults are nested deeper than the limit of %d", maxNesting)
			}
		case '}':
			depth--
			if depth == 0 {
				part := Part{Source: text[:i+1]}
				part.Name, part.Text, part.HasDefault = strings.Cut(text[2:i], ":-")
				return part, nil
			}
		}
	}
	return Part{}, errors.New("a ${ is not closed; add the }, or write $${ for the text itself")
}

// MapLiterals rewrites the literal stretches of text, and the defaults, for which it also passes the name.
func MapLiterals(text string, change func(name, literal string) string) string {
	return mapLiterals("", text, change)
}

func mapLiterals(name, text string, change func(name, literal string) string) string {
	parts, err := Split(text)
	if err != nil {
		return change(name, text)
	}
	var out strings.Builder
	for _, part := range parts {
		switch {
		case part.HasDefault:
			out.WriteString("${" + part.Name + ":-" + mapLiterals(part.Name, part.Text, change) + "}")
		case part.Name != "":
			out.WriteString(part.Source)
		default:
			out.WriteString(change(name, part.Source))
		}
	}
	return out.String()
}
