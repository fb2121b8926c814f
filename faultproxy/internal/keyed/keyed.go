// Package keyed converts structs to and from JSON by the keys and spellings of a scenario file: yaml tags name the
// keys, durations are text, a scalar fills a struct's short field, and a single value fills a list.
package keyed

import (
	"bytes"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"
)

// key is the field's yaml name or, for a field that files cannot set, its json name. Empty means hidden.
func key(field reflect.StructField) string {
	if name := field.Tag.Get("yaml"); name != "-" {
		return name
	}
	return field.Tag.Get("json")
}

// emptyFlag is the field of v, if there is one, that records that field was given as empty and not left out.
func emptyFlag(v reflect.Value, field reflect.StructField) reflect.Value {
	name, _ := strings.CutPrefix(field.Tag.Get("chaos"), "ifempty=")
	return v.FieldByName(name)
}

func isGivenEmpty(v reflect.Value, field reflect.StructField) bool {
	flag := emptyFlag(v, field)
	return flag.IsValid() && flag.Bool()
}

// Marshal writes a struct, leaving out its zero fields.
func Marshal[T any](value T) ([]byte, error) { return json.Marshal(plain(reflect.ValueOf(value))) }

func plain(v reflect.Value) any {
	v = reflect.Indirect(v)
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		return time.Duration(v.Int()).String()
	case v.Kind() == reflect.Struct:
		object := map[string]any{}
		for field, value := range v.Fields() {
			if name := key(field); name != "" && (!value.IsZero() || isGivenEmpty(v, field)) {
				object[name] = plain(value)
			}
		}
		return object
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Struct:
		list := make([]any, v.Len())
		for i := range list {
			list[i] = plain(v.Index(i))
		}
		return list
	}
	return v.Interface()
}

// Unmarshal reads into a struct. Errors name the key.
func Unmarshal[T any](data []byte, into *T) error { return decode(data, reflect.ValueOf(into).Elem()) }

func decode(data []byte, v reflect.Value) (err error) {
	data = bytes.TrimSpace(data)
	if len(data) == 0 || string(data) == "null" {
		return nil
	}
	switch target := v.Addr().Interface().(type) {
	case *json.RawMessage:
		return json.Unmarshal(data, target)
	case *time.Duration:
		*target, err = time.ParseDuration(scalar(data))
		if err != nil {
			return fmt.Errorf(`%s is not a duration with its unit, such as "300ms"`, data)
		}
		return nil
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(scalar(data)))
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(data, v.Elem())
	case reflect.Slice:
		return decodeList(data, v)
	case reflect.Struct:
		return decodeStruct(data, v)
	}
	return json.Unmarshal(data, v.Addr().Interface())
}

// scalar is the content of a JSON string, or the source text of any other value.
func scalar(data []byte) string {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return string(data)
	}
	return text
}

func decodeList(data []byte, v reflect.Value) error {
	items := []json.RawMessage{slices.Clone(data)}
	if data[0] == '[' {
		if err := json.Unmarshal(data, &items); err != nil {
			return err
		}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if err := decode(item, v.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func decodeStruct(data []byte, v reflect.Value) error {
	fields := map[string]reflect.Value{}
	var short []reflect.Value
	for field, value := range v.Fields() {
		if strings.Contains(field.Tag.Get("chaos"), "short") {
			short = append(short, value)
		}
		if name := key(field); name != "" {
			fields[name] = value
		}
	}
	if data[0] != '{' && len(short) > 0 {
		// Of two short fields, the first takes numbers and the second words.
		if strings.IndexFunc(scalar(data), unicode.IsLetter) == 0 {
			return decode(data, short[len(short)-1])
		}
		return decode(data, short[0])
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(data, &object) != nil {
		return fmt.Errorf("expected an object with keys among %s", names(fields))
	}
	for _, name := range slices.Sorted(maps.Keys(object)) {
		field, known := fields[name]
		if !known {
			return fmt.Errorf("unknown key %q; the keys are %s", name, names(fields))
		}
		if err := decode(object[name], field); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for field := range v.Type().Fields() {
		if flag := emptyFlag(v, field); flag.IsValid() {
			flag.SetBool(string(object[key(field)]) == `""`)
		}
	}
	return nil
}

func names(fields map[string]reflect.Value) string {
	return strings.Join(slices.Sorted(maps.Keys(fields)), ", ")
}
