package tree

import (
	"bytes"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Encode writes n as YAML.
func (n *Node) Encode() ([]byte, error) {
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(n.toYAML()); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return out.Bytes(), err
}

func (n *Node) toYAML() *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: n.Text}
	switch {
	case n.Kind == Map:
		y.Kind = yaml.MappingNode
	case n.Kind == List:
		y.Kind = yaml.SequenceNode
	case n.Kind == Scalar && !n.Plain:
		y.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range n.Children {
		if n.Kind == Map {
			key := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: child.Key}
			if child.Key == "<<" || strings.Contains(child.Key, "\n") {
				key.Style = yaml.DoubleQuotedStyle
			}
			y.Content = append(y.Content, key)
		}
		y.Content = append(y.Content, child.toYAML())
	}
	return y
}

// Edit changes the text of a scalar.
type Edit struct {
	Pos
	Old, New string
}

// Rewrite makes the edits in a copy of lines, so that everything stays on its line. It passes over text that is
// spelt otherwise in the file, as with escapes, so the caller must read the result back to know that it is right.
func Rewrite(lines []string, edits []Edit) []string {
	edited := &File{Lines: slices.Clone(lines)}
	// Going backwards keeps the columns of the remaining edits true.
	slices.SortFunc(edits, func(a, b Edit) int {
		return slices.Compare([]int{b.Line, b.Column}, []int{a.Line, a.Column})
	})
	for _, edit := range slices.Compact(edits) {
		at, replacements := Pos{edited, edit.Line, edit.Column}, strings.Split(edit.New, "\n")
		for i, old := range strings.Split(edit.Old, "\n") {
			if i < len(replacements) && old != replacements[i] {
				at.replaceNext(old, replacements[i])
			}
		}
	}
	return edited.Lines
}

func (p Pos) replaceNext(old, replacement string) {
	for ; p.Line <= len(p.File.Lines); p.Line, p.Column = p.Line+1, 1 {
		if rest := p.Rest(); strings.Contains(rest, old) {
			line := &p.File.Lines[p.Line-1]
			*line = strings.TrimSuffix(*line, rest) + strings.Replace(rest, old, replacement, 1)
			return
		}
	}
}
