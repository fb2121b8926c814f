package saved

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert/history"
)

// change sets one part of a history. Changes are found by reflection, so that a new kind of record needs no code here.
type change struct {
	// Path is a JSON pointer, such as /phases/2/end. An index just past the end of a list adds an item.
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

// changesBetween leaves out the requests and calls.
func changesBetween(before, after history.History) ([]change, error) {
	before.Requests, before.Calls, after.Requests, after.Calls = nil, nil, nil, nil
	var d differ
	d.compare("", reflect.ValueOf(&before).Elem(), reflect.ValueOf(&after).Elem())
	return d.changes, d.err
}

type differ struct {
	changes []change
	err     error
}

func (d *differ) compare(path string, before, after reflect.Value) {
	switch {
	case after.Kind() == reflect.Slice && after.Len() >= before.Len():
		unchanged := 0
		if before.Pointer() == after.Pointer() {
			unchanged = before.Len() // Snapshots share the lists that only grow.
		}
		for i := unchanged; i < after.Len(); i++ {
			if i >= before.Len() {
				d.set(path+"/"+strconv.Itoa(i), after.Index(i))
			} else if !equal(before.Index(i), after.Index(i)) {
				d.compare(path+"/"+strconv.Itoa(i), before.Index(i), after.Index(i))
			}
		}
	case after.Kind() == reflect.Pointer && !before.IsNil() && !after.IsNil():
		d.compare(path, before.Elem(), after.Elem())
	case after.Kind() == reflect.Struct && !after.Type().Implements(reflect.TypeFor[json.Marshaler]()):
		for _, field := range reflect.VisibleFields(after.Type()) {
			if name := jsonName(field); name != "" {
				d.compare(path+"/"+name, before.FieldByIndex(field.Index), after.FieldByIndex(field.Index))
			}
		}
	case !equal(before, after):
		d.set(path, after)
	}
}

// equal compares by address, since making an interface of a struct would copy it.
func equal(a, b reflect.Value) bool {
	return reflect.DeepEqual(a.Addr().Interface(), b.Addr().Interface())
}

func (d *differ) set(path string, value reflect.Value) {
	text, err := json.Marshal(value.Interface())
	d.changes, d.err = append(d.changes, change{path, text}), errors.Join(d.err, err)
}

// jsonName is empty for a field that JSON leaves out, and for an embedded struct, whose own fields stand in its place.
func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	switch {
	case name == "-" || !field.IsExported():
		return ""
	case name == "" && !field.Anonymous:
		return field.Name
	}
	return name
}

// apply ignores a field that it does not know, which a later release has added.
func (c change) apply(h *history.History) error {
	part := reflect.ValueOf(h).Elem()
	for step := range strings.SplitSeq(strings.TrimPrefix(c.Path, "/"), "/") {
		switch part = reflect.Indirect(part); part.Kind() {
		case reflect.Struct:
			part = fieldNamed(part, step)
			if !part.IsValid() {
				return nil
			}
		case reflect.Slice:
			index, err := strconv.Atoi(step)
			if err != nil || index < 0 || index > part.Len() {
				return fmt.Errorf("there is no %s", c.Path)
			}
			if index == part.Len() {
				part.Set(reflect.Append(part, reflect.Zero(part.Type().Elem())))
			}
			part = part.Index(index)
		default:
			return fmt.Errorf("there is no %s", c.Path)
		}
	}
	part.SetZero()
	return json.Unmarshal(c.Value, part.Addr().Interface())
}

func fieldNamed(of reflect.Value, name string) reflect.Value {
	for _, field := range reflect.VisibleFields(of.Type()) {
		if name != "" && jsonName(field) == name {
			return of.FieldByIndex(field.Index)
		}
	}
	return reflect.Value{}
}
