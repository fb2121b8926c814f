package tree

import (
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// Limits on a file once its aliases are expanded. Without them a few lines of aliases could fill the memory.
const (
	MaxNodes = 100_000
	MaxDepth = 64
	MaxText  = 4 << 20
)

type builder struct {
	file        *File
	problems    *Problems
	nodes, text int
	overLimit   bool
	// bangs holds the places of exclamation marks, since the parser drops a lone one without a trace.
	bangs map[Pos]bool
}

func build(file *File, y *yaml.Node, problems *Problems) *Node {
	b := builder{file: file, problems: problems, bangs: map[Pos]bool{}}
	for i, line := range file.Lines {
		for j, r := range []rune(line) {
			if r == '!' {
				b.bangs[Pos{file, i + 1, j + 1}] = true
			}
		}
	}
	root := b.node(y, "", b.pos(y), 0)
	if b.overLimit {
		return nil
	}
	return root
}

func (b *builder) pos(y *yaml.Node) Pos { return Pos{b.file, y.Line, y.Column} }

func (b *builder) node(y *yaml.Node, key string, keyPos Pos, depth int) *Node {
	if y.Kind == yaml.AliasNode {
		y = y.Alias
	}
	n := &Node{Pos: b.pos(y), Key: key, KeyPos: keyPos}
	if !b.spend(n.Pos, len(y.Value)+len(key), depth) {
		return n
	}
	switch {
	case y.Tag != "!!str" && y.Style&yaml.TaggedStyle != 0,
		y.Kind == yaml.ScalarNode && y.Style&yaml.TaggedStyle == 0 && b.bangs[n.Pos]:
		b.problems.Add(n.Pos, "YAML reads a leading ! as a tag, and drops it; put the whole value in quotes")
	case y.Kind == yaml.MappingNode:
		n.Kind = Map
		b.fillMap(n, y, depth)
	case y.Kind == yaml.SequenceNode:
		n.Kind = List
		for _, item := range y.Content {
			n.Children = append(n.Children, b.node(item, key, b.pos(item), depth+1))
		}
	case y.Tag == "!!null":
		n.Kind, n.Text = Null, y.Value
	default:
		n.Kind, n.Text, n.Plain = Scalar, y.Value, y.Style == 0
	}
	return n
}

// spend counts a node against the limits, and reports whether building may go on.
func (b *builder) spend(pos Pos, text, depth int) bool {
	b.nodes++
	b.text += text
	switch {
	case b.overLimit:
	case depth > MaxDepth:
		b.problems.Add(pos, "values are nested deeper than the limit of %d; does an alias refer to the value that holds it?", MaxDepth)
	case b.nodes > MaxNodes || b.text > MaxText:
		b.problems.Add(pos, "with its aliases expanded, the file passes the limit of %d values or %d MiB", MaxNodes, MaxText>>20)
	default:
		return true
	}
	b.overLimit = true
	return false
}

func (b *builder) fillMap(n *Node, y *yaml.Node, depth int) {
	written := map[string]int{}
	var merges []*Node
	for i := 0; i+1 < len(y.Content) && !b.overLimit; i += 2 {
		key, value := y.Content[i], y.Content[i+1]
		pos := b.pos(key)
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		switch line, repeated := written[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			b.problems.Add(pos, "a key must be plain text; if these braces or brackets are part of a value, put it in quotes")
			n.Flawed = true
		case y.Style&yaml.FlowStyle != 0 && isEmpty(value) && b.explainLoneKey(key, y.Content[:i]):
			n.Kind = Broken
		case repeated:
			b.problems.Add(pos, "duplicate key %q; it is already on line %d", key.Value, line)
		case key.Tag == "!!merge":
			written[key.Value] = pos.Line
			merges = b.node(value, key.Value, pos, depth+1).Items()
		default:
			written[key.Value] = pos.Line
			n.Children = append(n.Children, b.node(value, key.Value, pos, depth+1))
		}
	}
	n.Children = append(b.merged(merges, written), n.Children...)
}

// merged returns the entries that merge keys add. Those written in place win, and then the earlier source.
func (b *builder) merged(sources []*Node, written map[string]int) []*Node {
	var added []*Node
	for _, source := range sources {
		if source.Kind != Map && source.Kind != Broken {
			b.problems.Add(source.KeyPos, "<< merges mappings, as in <<: *defaults, and this is not one")
		}
		for _, entry := range source.Entries() {
			if _, taken := written[entry.Key]; !taken {
				written[entry.Key] = entry.Line
				added = append(added, entry)
			}
		}
	}
	return added
}

var (
	wholeNumber   = regexp.MustCompile(`^-?\d+$`)
	startsAsDigit = regexp.MustCompile(`^\d`)
)

// explainLoneKey reports a key in braces that has no value because of the way it was typed.
func (b *builder) explainLoneKey(key *yaml.Node, before []*yaml.Node) bool {
	pos := b.pos(key)
	switch {
	case len(before) > 0 && wholeNumber.MatchString(before[len(before)-1].Value) && startsAsDigit.MatchString(key.Value):
		whole := before[len(before)-1]
		b.problems.Add(b.pos(whole), "%s,%s has a comma, which ends a value inside braces; write decimals with a point, as in %[1]s.%[2]s, and thousands with nothing", whole.Value, key.Value)
	case strings.Contains(key.Value, ":"):
		b.problems.Add(pos, "a key needs a space after its colon, and a value with a comma needs quotes")
	default:
		return false
	}
	return true
}
