package scenarios

import (
	"encoding/json"
	"reflect"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/scenarios/internal/bind"
)

// Schema returns the JSON Schema of a scenario file, for editors. [Load] checks more than a schema can.
func Schema() ([]byte, error) {
	schema := bind.SchemaOf[Scenario](checks())
	schema.Dialect, schema.Title = "http://json-schema.org/draft-07/schema#", "chaos scenario"
	schema.Properties[extendsKey] = &bind.Schema{
		Description: "A file, or a list of files, that this one is merged over.",
		Type:        []string{"string", "array"},
		Items:       &bind.Schema{Type: []string{"string"}},
	}
	schema.PatternProperties = map[string]*bind.Schema{"^" + extensionPrefix: {Description: "Ignored; a place for anchors."}}
	data, err := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n'), err
}

// checks describes the items of a phase's expect list.
func checks() bind.Union {
	union := bind.Union{
		Type: reflect.TypeFor[assert.Expectation](),
		Noun: "check",
		Make: func(variant reflect.Value, file string, line int) reflect.Value {
			return reflect.ValueOf(assert.Expectation{Check: variant.Interface().(assert.Check), File: file, Line: line})
		},
	}
	for _, check := range assert.Catalog() {
		union.Variants = append(union.Variants, bind.Variant{Key: assert.Name(check), Type: reflect.TypeOf(check).Elem()})
	}
	return union
}
