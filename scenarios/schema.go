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
	allowFilesFrom(schema)
	data, err := json.MarshalIndent(schema, "", "  ")
	return append(data, '\n'), err
}

// allowFilesFrom adds the form of a service's file that the loader replaces with its text.
func allowFilesFrom(schema *bind.Schema) {
	files := schema.Definitions["scenarios.Service.partial"].Properties["files"]
	files.AdditionalProperties = &bind.Schema{AnyOf: []*bind.Schema{files.AdditionalProperties, {
		Type:          []string{"object"},
		Properties:    map[string]*bind.Schema{"from": {Type: []string{"string"}, Description: "A file to copy, with its substitutions made."}},
		Required:      []string{"from"},
		MaxProperties: 1,
	}}}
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
