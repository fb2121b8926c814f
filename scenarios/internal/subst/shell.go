package subst

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Piece is a stretch of a command: its author's text or, if it has a name, the value of that substitution.
type Piece struct{ Name, Text string }

var (
	harmless       = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)
	inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
	inSingleQuotes = strings.NewReplacer(`'`, `'\''`)
)

// hole stands for a value while the command is parsed. It is one byte that means nothing to the shell.
const hole = "%"

func (p Piece) needsQuoting() bool { return p.Name != "" && !harmless.MatchString(p.Text) }

// ForShell joins the pieces into a command for sh, in which each value stays data whatever it holds.
func ForShell(pieces []Piece) (string, error) {
	var template strings.Builder
	var holes holes
	for _, piece := range pieces {
		if piece.needsQuoting() {
			holes.offsets = append(holes.offsets, uint(template.Len()))
			piece.Text = hole
		}
		template.WriteString(piece.Text)
	}
	if err := holes.locate(template.String()); err != nil {
		name := pieces[slices.IndexFunc(pieces, Piece.needsQuoting)].Name
		return "", fmt.Errorf("${%s} needs quoting, but the command cannot be parsed (%w); %s", name, err, otherWays)
	}
	var command strings.Builder
	places := holes.places
	for _, piece := range pieces {
		if piece.needsQuoting() {
			quoted, ok := places[0].quote(piece.Text)
			if !ok {
				return "", unquotable(piece.Name)
			}
			piece.Text, places = quoted, places[1:]
		}
		command.WriteString(piece.Text)
	}
	return command.String(), nil
}

const otherWays = "pass it in env, or write the command as a list"

func unquotable(name string) error {
	return fmt.Errorf("${%s} has characters that cannot be quoted safely at this point of the command "+
		"(in a here-document, backticks or the like); %s", name, otherWays)
}

// place is the kind of syntax that a value falls in.
type place int

const (
	elsewhere place = iota // where shells differ, or read the text twice
	bare
	doubleQuoted
	singleQuoted
	comment
)

func (p place) quote(value string) (quoted string, ok bool) {
	switch p {
	case bare:
		return "'" + inSingleQuotes.Replace(value) + "'", true
	case doubleQuoted:
		return inDoubleQuotes.Replace(value), true
	case singleQuoted:
		return inSingleQuotes.Replace(value), true
	case comment:
		return "", true
	}
	return "", value == ""
}

// holes are the values of one command, in order.
type holes struct {
	template string
	offsets  []uint
	places   []place
	// trusted is where the first $'…' begins. Only some shells know it, so they disagree on the quotes after it.
	trusted uint
}

// locate works out the place of each hole.
func (h *holes) locate(template string) error {
	if len(h.offsets) == 0 {
		return nil
	}
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(template), "")
	if err != nil {
		return err
	}
	h.template, h.places, h.trusted = template, make([]place, len(h.offsets)), uint(len(template))
	syntax.Walk(file, h.visit)
	first, _ := slices.BinarySearch(h.offsets, h.trusted)
	clear(h.places[first:])
	return nil
}

// visit does not enter the syntax that no quoting makes safe, so its holes stay elsewhere.
func (h *holes) visit(node syntax.Node) (enter bool) {
	switch node := node.(type) {
	case *syntax.Lit:
		h.mark(node, bare)
	case *syntax.Comment:
		h.mark(node, comment)
	case *syntax.SglQuoted:
		h.mark(node, singleQuoted)
		if node.Dollar {
			h.trusted = min(h.trusted, node.Pos().Offset())
		}
	case *syntax.DblQuoted:
		for _, part := range node.Parts {
			if text, ok := part.(*syntax.Lit); ok {
				h.mark(text, doubleQuoted)
			} else {
				syntax.Walk(part, h.visit)
			}
		}
		return false
	case *syntax.CmdSubst:
		return !node.Backquotes
	case *syntax.Redirect:
		return node.Op != syntax.Hdoc && node.Op != syntax.DashHdoc
	case *syntax.Assign:
		return node.Index == nil
	case *syntax.ParamExp, *syntax.ArithmExp, *syntax.ArithmCmd, *syntax.LetClause, *syntax.CStyleLoop, *syntax.ExtGlob, *syntax.ArrayExpr:
		return false
	}
	return true
}

func (h *holes) mark(node syntax.Node, at place) {
	i, _ := slices.BinarySearch(h.offsets, node.Pos().Offset())
	for ; i < len(h.offsets) && h.offsets[i] < node.End().Offset(); i++ {
		if at == singleQuoted || at == comment || !actsOnNextByte(h.template[:h.offsets[i]]) {
			h.places[i] = at
		}
	}
}

// actsOnNextByte reports whether text ends in a \ or a $ that is not itself escaped.
func actsOnNextByte(text string) bool {
	text, dollar := strings.CutSuffix(text, "$")
	escaping := (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
	return dollar != escaping
}
