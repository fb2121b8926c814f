// Package bind decodes a tree into Go structs, and describes the same structs as a JSON Schema.
//
// A field's yaml tag is its key, and its doc tag its description. Its chaos tag lists options:
//
//	required   the key must be given
//	short      a value in place of the whole mapping fills this field; of two such fields, a word fills the second
//	positive   the number or duration must be above 0
//	signed     the number may be negative
//	named      the slice is written as a mapping, whose keys fill each element's Name
//	path       the text is a file name, made absolute from the folder of the file that gave it
//	only=WORD  the text must be this word
//	ifempty=F  if the key is given but empty, the bool field F beside it is set
//	ref=KIND   the text must name something of that kind
//
// A type with UnmarshalText reads a scalar.
package bind

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

type field struct {
	key, doc string
	index    []int
	typ      reflect.Type
	options
}

type options struct {
	// mayBeEmpty is set, without a tag, below keys that the user chooses, such as the fields of a form.
	mayBeEmpty bool

	required, short, positive, signed, named, path bool
	only, ref, ifEmpty                             string
}

// fieldsOf lists the keys of a struct, with those of its inline parts.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for f := range t.Fields() {
		switch key := f.Tag.Get("yaml"); key {
		case "", "-":
		case ",inline":
			for _, inner := range fieldsOf(f.Type) {
				inner.index = slices.Concat(f.Index, inner.index)
				fields = append(fields, inner)
			}
		default:
			fields = append(fields, field{key, f.Tag.Get("doc"), f.Index, f.Type, parseOptions(f.Tag.Get("chaos"))})
		}
	}
	return fields
}

func parseOptions(tag string) options {
	given := map[string]string{}
	for option := range strings.SplitSeq(tag, ",") {
		name, value, _ := strings.Cut(option, "=")
		given[name] = value
	}
	has := func(name string) bool { _, ok := given[name]; return ok }
	return options{
		required: has("required"), short: has("short"), positive: has("positive"),
		signed: has("signed"), named: has("named"), path: has("path"),
		only: given["only"], ref: given["ref"], ifEmpty: given["ifempty"],
	}
}

func keysOf(fields []field) []string {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	return keys
}

func shortFields(fields []field) []field {
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool { return !f.short })
}

// shortField is the field that a value in place of the whole mapping fills.
func shortField(fields []field, value string) (field, bool) {
	short := shortFields(fields)
	switch first, _ := utf8.DecodeRuneInString(value); {
	case len(short) == 0:
		return field{}, false
	case unicode.IsLetter(first):
		return short[len(short)-1], true
	}
	return short[0], true
}

// defaultsToOnlyOne marks the key that may be left out where there is just one thing for it to name.
func (f field) defaultsToOnlyOne() bool { return f.ref == "proxy" && f.key == "proxy" }

// shape is the way that a Go type is written in a file.
type shape int

const (
	scalarShape shape = iota
	jsonShape
	commandShape
	structShape
	mapShape
	listShape
)

var durationType = reflect.TypeFor[time.Duration]()

func shapeOf(t reflect.Type) shape {
	switch {
	case t == reflect.TypeFor[json.RawMessage]():
		return jsonShape
	case readsText(t):
		return scalarShape
	case t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(0).Name == "Shell" && t.Field(1).Name == "Args":
		return commandShape
	case t.Kind() == reflect.Struct:
		return structShape
	case t.Kind() == reflect.Map:
		return mapShape
	case t.Kind() == reflect.Slice:
		return listShape
	}
	return scalarShape
}

func readsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// Union is a type that is written as a mapping with one key, which tells its variant.
type Union struct {
	Type reflect.Type
	// Noun names it in messages.
	Noun     string
	Variants []Variant
	// Make returns a value of Type, given a pointer to the decoded variant and the place of its key.
	Make func(variant reflect.Value, file string, line int) reflect.Value
}

// Variant is one of the structs that a [Union] may hold.
type Variant struct {
	Key  string
	Type reflect.Type
}

func (u Union) keys() []string {
	keys := make([]string, len(u.Variants))
	for i, variant := range u.Variants {
		keys[i] = variant.Key
	}
	return keys
}
