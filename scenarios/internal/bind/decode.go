package bind

import (
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

// Decoder fills structs from nodes. It goes on after a problem, and marks the nodes that hold one as Flawed.
// A list gets an element for each item, flawed or not, so that the two can be gone through side by side.
type Decoder struct {
	Problems *tree.Problems
	// Names lists what a ref option may name, by kind.
	Names map[string][]string
	Union Union
	// Validate, if set, is given a pointer to each struct whose own keys are in order.
	Validate func(any) error

	root reflect.Type
}

// Decode fills the struct that into points at.
func Decode[T any](d Decoder, n *tree.Node, into *T) {
	d.root = reflect.TypeFor[T]()
	d.decode(n, reflect.ValueOf(into).Elem(), options{})
}

// fail reports a problem with a value.
func (d *Decoder) fail(n *tree.Node, format string, args ...any) {
	n.Flawed = true
	d.Problems.Add(n.Pos, "%s: "+format, append([]any{n.Key}, args...)...)
}

// failAt reports a problem of n's at some other place, such as a key.
func (d *Decoder) failAt(n *tree.Node, pos tree.Pos, format string, args ...any) {
	n.Flawed = true
	d.Problems.Add(pos, format, args...)
}

func (d *Decoder) decode(n *tree.Node, v reflect.Value, o options) {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch shape := shapeOf(v.Type()); {
	case n.Kind == tree.Broken, d.Problems.Full():
		n.Flawed = true
	case n.Kind == tree.Null:
		d.refuseNull(n)
	case v.Type() == d.Union.Type:
		d.union(n, v)
	case o.named:
		d.named(n, v)
	case shape == jsonShape:
		d.json(n, v)
	case shape == commandShape:
		d.command(n, v)
	case shape == structShape:
		d.structure(n, v)
	case shape == mapShape:
		d.mapping(n, v)
	case shape == listShape:
		d.list(n, v, o)
	default:
		d.scalar(n, v, o)
	}
	n.Flawed = n.Flawed || slices.ContainsFunc(n.Children, func(child *tree.Node) bool { return child.Flawed })
}

func (d *Decoder) refuseNull(n *tree.Node) {
	switch {
	case n.Text != "":
		d.fail(n, "YAML reads %s as no value; give one, remove the key, or quote it if it is text", n.Text)
	case strings.Contains(n.Rest(), "#"):
		d.failAt(n, n.KeyPos, `%s has no value, because # begins a comment; if that is the value, quote it, as in "#banner"`, n.Key)
	default:
		d.failAt(n, n.KeyPos, "%s has no value; give one, indented if it is on the next lines, or remove the key", n.Key)
	}
}

func describe(n *tree.Node) string {
	switch n.Kind {
	case tree.Map:
		return "a mapping"
	case tree.List:
		return "a list"
	}
	return "a single value"
}

func (d *Decoder) list(n *tree.Node, v reflect.Value, o options) {
	items := n.Items()
	if len(items) == 0 && shapeOf(v.Type().Elem()) == scalarShape {
		d.fail(n, "the list is empty; give a value or remove the key")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	// An empty item of a list of texts would match anything, or nothing.
	o.required = !o.mayBeEmpty
	for i, item := range items {
		d.decode(item, v.Index(i), o)
	}
}

func (d *Decoder) isMapping(n *tree.Node) bool {
	if n.Kind != tree.Map {
		d.fail(n, "expected a mapping, with a NAME: before each entry and no dashes, but found %s", describe(n))
	}
	return n.Kind == tree.Map
}

func (d *Decoder) mapping(n *tree.Node, v reflect.Value) {
	if !d.isMapping(n) {
		return
	}
	v.Set(reflect.MakeMap(v.Type()))
	for _, entry := range n.Children {
		element := reflect.New(v.Type().Elem()).Elem()
		d.decode(entry, element, options{mayBeEmpty: true})
		v.SetMapIndex(reflect.ValueOf(entry.Key), element)
	}
}

func (d *Decoder) named(n *tree.Node, v reflect.Value) {
	if !d.isMapping(n) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Children), len(n.Children)))
	keys := keysOf(fieldsOf(v.Type().Elem()))
	for i, entry := range n.Children {
		v.Index(i).FieldByName("Name").SetString(entry.Key)
		switch {
		case strings.TrimSpace(entry.Key) == "" || strings.ContainsFunc(entry.Key, unicode.IsControl):
			d.failAt(entry, entry.KeyPos, "%s: %q cannot be a name", n.Key, entry.Key)
		case entry.Kind == tree.Scalar && slices.Contains(keys, entry.Key):
			d.failAt(entry, entry.KeyPos, "%s needs a name above it, as in %s: {NAME: {%[1]s: ...}}", entry.Key, n.Key)
		default:
			d.decode(entry, v.Index(i), options{})
		}
	}
}

func (d *Decoder) command(n *tree.Node, v reflect.Value) {
	switch {
	case n.Kind == tree.Map:
		d.fail(n, `expected a command, as text or a list, but found a mapping; put the whole command in quotes if it holds ": " or starts with a brace`)
	case n.Kind == tree.List:
		args := make([]string, len(n.Children))
		for i, item := range n.Children {
			d.decode(item, reflect.ValueOf(&args[i]).Elem(), options{required: i == 0})
		}
		if len(args) == 0 {
			d.fail(n, "the command is empty")
		}
		v.FieldByName("Args").Set(reflect.ValueOf(args))
	case strings.TrimSpace(n.Text) == "":
		d.fail(n, "the command is empty")
	case n.Shell == nil:
		v.FieldByName("Shell").SetString(n.Text)
	default:
		line, err := n.Shell()
		if err != nil {
			d.fail(n, "%v", err)
		}
		v.FieldByName("Shell").SetString(line)
	}
}

func (d *Decoder) union(n *tree.Node, v reflect.Value) {
	entries := n.Entries()
	if n.Kind == tree.Scalar {
		entries = []*tree.Node{{Pos: n.Pos, Kind: tree.Map, Key: n.Text, KeyPos: n.Pos}}
	}
	if len(entries) == 0 {
		d.fail(n, "expected a %s, such as %s: {...}", d.Union.Noun, d.Union.Variants[0].Key)
		return
	}
	entry := entries[0]
	if len(entries) > 1 {
		d.failAt(n, entries[1].KeyPos, "%q stands beside the %s %s; indent it further if it is one of its keys, or begin it with a dash if it is another %[2]s",
			entries[1].Key, d.Union.Noun, entry.Key)
		return
	}
	i := slices.Index(d.Union.keys(), entry.Key)
	if i < 0 {
		d.failAt(n, entry.KeyPos, "unknown %s %q; %s", d.Union.Noun, entry.Key, d.Problems.Suggest(entry.Key, d.Union.keys()))
		return
	}
	if entry.Kind == tree.Null && entry.Text == "" {
		entry.Kind = tree.Map
	}
	variant := reflect.New(d.Union.Variants[i].Type)
	d.decode(entry, variant.Elem(), options{})
	n.Flawed = n.Flawed || entry.Flawed
	v.Set(d.Union.Make(variant, entry.KeyPos.File.Path, entry.KeyPos.Line))
}
