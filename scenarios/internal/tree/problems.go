package tree

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chaos/chaos/faultproxy/secret"
)

// MaxProblems is the most that are reported for one file.
const MaxProblems = 100

// Problems collects what is wrong with a file, so that all can be reported at once. The zero value is ready.
type Problems struct {
	list     []problem
	overflow bool
}

type problem struct {
	Pos
	message string
}

// Add reports a problem. A repeat, as comes of an alias used twice, is dropped.
func (p *Problems) Add(pos Pos, format string, args ...any) {
	if len(p.list) == MaxProblems {
		p.overflow = true
	} else if added := (problem{pos, fmt.Sprintf(format, args...)}); !slices.Contains(p.list, added) {
		p.list = append(p.list, added)
	}
}

// Full reports that no more problems are listed, so that none need be looked for.
func (p *Problems) Full() bool { return p.overflow }

// Err lists the problems in the order of their lines, without the secrets. It is nil if there are none.
func (p *Problems) Err(secrets []string) error {
	if len(p.list) == 0 {
		return nil
	}
	slices.SortStableFunc(p.list, func(a, b problem) int {
		return cmp.Or(cmp.Compare(a.File.Path, b.File.Path), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	var parts []string
	masker := secret.NewMasker(secrets)
	for _, each := range p.list {
		parts = append(parts, each.describe(masker))
	}
	if p.overflow {
		parts = append(parts, fmt.Sprintf("stopped after %d problems", MaxProblems))
	}
	return errors.New(strings.Join(parts, "\n"))
}

func (p problem) describe(masker secret.Masker) string {
	message := printable(masker.Hide("", p.message))
	// A message that quotes a huge value has its cause at the start and its advice at the end.
	const kept = 300
	if len(message) > 2*kept {
		message = slices.Concat(message[:kept], []rune("…"), message[len(message)-kept:])
	}
	if p.Line < 1 || p.Line > len(p.File.Lines) {
		return fmt.Sprintf("%s: %s", p.File.Path, string(message))
	}
	// The first cut is wide enough to keep whole any secret that reaches into the second.
	line, caret := excerpt([]rune(p.File.Lines[p.Line-1]), p.Column-1, 8000)
	line, caret = excerpt(printable(maskLine(masker, line)), caret, 100)
	return fmt.Sprintf("%s:%d:%d: %s\n%5[2]d | %[5]s\n      | %[6]s^", p.File.Path, p.Line, p.Column, string(message), line, strings.Repeat(" ", caret))
}

// maskLine stars out the secrets in a line of a file, keeping its columns.
func maskLine(masker secret.Masker, line string) string {
	return masker.Replace("", line, func(written, _ string) string { return strings.Repeat("*", utf8.RuneCountInString(written)) })
}

// excerpt cuts a long line down to the part around a column, and returns where the column is in it.
func excerpt(line []rune, column, reach int) (string, int) {
	column = max(0, min(column, len(line)))
	from, to := max(0, column-reach), min(len(line), column+reach)
	return string(line[from:to]), column - from
}

// printable keeps a file's text from acting on the terminal, one character for one.
func printable(text string) []rune {
	return []rune(strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return '→'
		case unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, text))
}
