package importer

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// exampleOf returns the document's example in JSON, or else a value made from the schema.
func exampleOf(media *openapi3.MediaType) (value json.RawMessage, guessed bool) {
	given := []any{media.Example}
	for _, name := range slices.Sorted(maps.Keys(media.Examples)) {
		if ref := media.Examples[name]; ref != nil && ref.Value != nil {
			given = append(given, ref.Value.Value)
		}
	}
	if value := firstOf(given...); value != nil {
		return value, false
	}
	maker := exampleMaker{budget: maxExampleValues}
	return maker.make(media.Schema), maker.guessed
}

// firstOf takes values as the parser gives them.
func firstOf(values ...any) json.RawMessage {
	for _, value := range values {
		if data, err := json.Marshal(value); value != nil && err == nil {
			return data
		}
	}
	return nil
}

// maxExampleValues ends schemas that require themselves, or many of each other.
const maxExampleValues = 1000

type exampleMaker struct {
	guessed bool
	budget  int
	// above holds the schemas that the value at hand is a part of.
	above []*openapi3.Schema
}

var null = json.RawMessage("null")

func (m *exampleMaker) make(ref *openapi3.SchemaRef) json.RawMessage {
	m.budget--
	if ref == nil || ref.Value == nil || m.budget < 0 || slices.Contains(m.above, ref.Value) {
		m.guessed = true
		return null
	}
	s := ref.Value
	if value := givenIn(s); value != nil {
		return value
	}
	m.above = append(m.above, s)
	defer func() { m.above = m.above[:len(m.above)-1] }()
	choices := slices.DeleteFunc(slices.Concat(s.OneOf, s.AnyOf), func(choice *openapi3.SchemaRef) bool {
		return choice == nil || choice.Value == nil || choice.Value.Type.Is(openapi3.TypeNull)
	})
	switch {
	case len(s.Properties) == 0 && len(s.AllOf) == 1:
		return m.make(s.AllOf[0])
	case len(s.Properties) == 0 && len(choices) > 0:
		return m.make(choices[0])
	case len(s.Properties) > 0, len(s.AllOf) > 0, s.Type.Includes(openapi3.TypeObject):
		return m.object(s)
	case s.Type.Includes(openapi3.TypeArray):
		return firstOf(slices.Repeat([]json.RawMessage{m.make(s.Items)}, int(min(max(1, s.MinItems), maxMadeUpItems))))
	}
	m.guessed = true
	return madeUp(s)
}

func givenIn(s *openapi3.Schema) json.RawMessage {
	return firstOf(slices.Concat([]any{s.Example}, s.Examples, []any{s.Const, s.Default}, s.Enum)...)
}

// object has the properties that are required or have an example.
func (m *exampleMaker) object(s *openapi3.Schema) json.RawMessage {
	object := map[string]json.RawMessage{}
	for _, part := range s.AllOf {
		_ = json.Unmarshal(m.make(part), &object) // A part that is no object adds nothing.
		if object == nil {
			object = map[string]json.RawMessage{}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property := s.Properties[name]
		if property == nil || property.Value == nil || property.Value.ReadOnly {
			continue
		}
		if slices.Contains(s.Required, name) || property.Value.Example != nil || len(property.Value.Examples) > 0 {
			object[name] = m.make(property)
		}
	}
	return firstOf(object)
}

const (
	madeUpUUID = "00000000-0000-4000-8000-000000000001"
	// These keep a schema's minimums from making a file that is too large to load.
	maxMadeUpItems, maxMadeUpLength = 3, 256
)

var madeUpByFormat = map[string]string{
	"date": "2024-01-31", "date-time": "2024-01-31T12:00:00Z", "email": "user@example.test",
	"uri": "https://example.test/", "url": "https://example.test/", "uuid": madeUpUUID,
}

func madeUp(s *openapi3.Schema) json.RawMessage {
	switch {
	case s.Type.Includes(openapi3.TypeBoolean):
		return firstOf(false)
	case s.Type.Includes(openapi3.TypeInteger), s.Type.Includes(openapi3.TypeNumber):
		number := 1.0
		if s.Min != nil {
			number = max(number, *s.Min)
		}
		if above := s.ExclusiveMin.Value; above != nil {
			number = max(number, *above+1)
		} else if s.ExclusiveMin.IsTrue() && s.Min != nil {
			number = max(number, *s.Min+1)
		}
		if s.Max != nil {
			number = min(number, *s.Max)
		}
		return firstOf(number, 1)
	case madeUpByFormat[s.Format] != "":
		return firstOf(madeUpByFormat[s.Format])
	}
	// A digit suits the most: it is a name and an id alike.
	return firstOf(strings.Repeat("1", int(min(max(1, s.MinLength), maxMadeUpLength))))
}
