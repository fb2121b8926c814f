package bind

import (
	"encoding/json"
	"reflect"
)

// Schema is the part of JSON Schema, draft 7, that is needed here.
type Schema struct {
	Dialect     string `json:"$schema,omitempty"`
	Title       string `json:"title,omitempty"`
	Description string `json:"description,omitempty"`

	Ref   string    `json:"$ref,omitempty"`
	Type  []string  `json:"type,omitempty"`
	AnyOf []*Schema `json:"anyOf,omitempty"`
	Enum  []string  `json:"enum,omitempty"`

	Pattern          string `json:"pattern,omitempty"`
	Minimum          *int   `json:"minimum,omitempty"`
	ExclusiveMinimum *int   `json:"exclusiveMinimum,omitempty"`
	Maximum          *int   `json:"maximum,omitempty"`

	Items                *Schema            `json:"items,omitempty"`
	Properties           map[string]*Schema `json:"properties,omitempty"`
	PatternProperties    map[string]*Schema `json:"patternProperties,omitempty"`
	AdditionalProperties *Schema            `json:"additionalProperties,omitempty"`
	Required             []string           `json:"required,omitempty"`
	MinProperties        int                `json:"minProperties,omitempty"`
	MaxProperties        int                `json:"maxProperties,omitempty"`

	Definitions map[string]*Schema `json:"definitions,omitempty"`

	// rejectsAll makes this the schema false.
	rejectsAll bool
}

// MarshalJSON writes the schema that rejects everything as false, for which editors have the clearest message.
func (s *Schema) MarshalJSON() ([]byte, error) {
	if s.rejectsAll {
		return []byte("false"), nil
	}
	type fields Schema
	return json.Marshal((*fields)(s))
}

// SchemaOf describes what [Decode] accepts for T. It is looser than Decode, which also knows the rules across keys.
func SchemaOf[T any](union Union) *Schema {
	d := describer{union: union, definitions: map[string]*Schema{}}
	schema := d.structure(reflect.TypeFor[T]())
	schema.Definitions = d.definitions
	return schema
}

type describer struct {
	union       Union
	definitions map[string]*Schema
	// whole is set inside lists. Elsewhere another file may be merged in, and give the required keys.
	whole bool
}

func ofType(names ...string) *Schema { return &Schema{Type: names} }
func anyOf(forms ...*Schema) *Schema { return &Schema{AnyOf: forms} }
func textLike(pattern string) *Schema {
	return &Schema{Type: []string{"string"}, Pattern: pattern}
}
func anyScalar() *Schema    { return ofType("string", "number", "boolean") }
func substitution() *Schema { return textLike(`\$\{`) }

func (d describer) value(t reflect.Type, o options) *Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch shape := shapeOf(t); {
	case t == d.union.Type:
		return d.define(t, func(reflect.Type) *Schema { return d.variants() })
	case shape == mapShape, o.named:
		return &Schema{Type: []string{"object"}, AdditionalProperties: d.value(t.Elem(), options{})}
	case shape == jsonShape:
		return &Schema{}
	case shape == commandShape:
		return &Schema{Type: append(anyScalar().Type, "array"), Items: anyScalar()}
	case shape == structShape:
		return d.define(t, d.structure)
	case shape == listShape:
		d.whole = true
		item := d.value(t.Elem(), o)
		return anyOf(&Schema{Type: []string{"array"}, Items: item}, item)
	}
	return scalarSchema(t, o)
}

// define describes a type once, and refers to it. The reference is wrapped, since draft 7 ignores keys beside one.
func (d describer) define(t reflect.Type, describe func(reflect.Type) *Schema) *Schema {
	name := t.String()
	if !d.whole {
		name += ".partial"
	}
	if d.definitions[name] == nil {
		d.definitions[name] = describe(t)
	}
	return anyOf(&Schema{Ref: "#/definitions/" + name})
}

func closedObject() *Schema {
	return &Schema{Type: []string{"object"}, Properties: map[string]*Schema{}, AdditionalProperties: &Schema{rejectsAll: true}}
}

func (d describer) structure(t reflect.Type) *Schema {
	object, fields := closedObject(), fieldsOf(t)
	for _, f := range fields {
		object.Properties[f.key] = d.value(f.typ, f.options)
		object.Properties[f.key].Description = f.doc
		if f.required && d.whole && !f.defaultsToOnlyOne() {
			object.Required = append(object.Required, f.key)
		}
	}
	forms := []*Schema{object}
	for _, short := range shortFields(fields) {
		forms = append(forms, d.value(short.typ, short.options))
	}
	if len(forms) == 1 {
		return object
	}
	return anyOf(forms...)
}

func (d describer) variants() *Schema {
	object := closedObject()
	object.MinProperties, object.MaxProperties = 1, 1
	for _, variant := range d.union.Variants {
		object.Properties[variant.Key] = anyOf(d.structure(variant.Type), ofType("null"))
	}
	return anyOf(object, &Schema{Enum: d.union.keys()})
}

func scalarSchema(t reflect.Type, o options) *Schema {
	choices, isEnum := reflect.TypeAssert[enum](reflect.New(t))
	switch {
	case isEnum:
		return anyOf(&Schema{Enum: choices.Values()}, ofType("integer"), textLike(`\$\{|[A-Z]`))
	case o.only != "":
		return anyOf(&Schema{Enum: []string{o.only}}, substitution())
	case readsText(t), t.Kind() == reflect.String:
		return anyScalar()
	case t == durationType:
		return anyOf(textLike(`^[0-9.].*[A-Za-z]\s*$|\$\{`), &Schema{Type: []string{"integer"}, Minimum: new(0), Maximum: new(0)})
	case t.Kind() == reflect.Bool:
		return anyOf(ofType("boolean"), textLike(`^(true|false|yes|no|on|off)$|\$\{`))
	}
	number := ofType("integer")
	if t.Kind() == reflect.Float64 {
		number = ofType("number")
	}
	if o.positive {
		number.ExclusiveMinimum = new(0)
	}
	if !o.signed {
		number.Minimum, number.Maximum = new(0), new(MaxCount)
	}
	return anyOf(number, textLike(`^-?[0-9.]+$|\$\{`))
}
