package history

import (
	"reflect"
	"slices"
)

// Snapshot copies the history of a run that is still going, so that it can be kept, and read while the run goes on.
func (h *History) Snapshot() *History {
	snapshot := *h
	snapshot.Requests, snapshot.Calls, snapshot.Archive, snapshot.Samples, snapshot.Stalls = nil, nil, nil, nil, nil
	unshare(reflect.ValueOf(&snapshot).Elem())
	// These only grow, and a night has hundreds of thousands.
	snapshot.Samples, snapshot.Stalls = slices.Clip(h.Samples), slices.Clip(h.Stalls)
	// A request or a call is only ever replaced whole, so what it points to can be shared.
	snapshot.Requests, snapshot.Calls = slices.Clone(h.Requests), slices.Clone(h.Calls)
	if h.Archive != nil {
		snapshot.Archive = &Archive{h.Archive.Requests.Snapshot(), h.Archive.Calls.Snapshot()}
	}
	return &snapshot
}

// unshare replaces whatever a value refers to with a copy.
func unshare(v reflect.Value) {
	if !v.CanSet() || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case reflect.Pointer:
		v.Set(copyOf(v.Elem()).Addr())
	case reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case reflect.Map:
		copied := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			copied.SetMapIndex(key, copyOf(value))
		}
		v.Set(copied)
	}
}

func copyOf(v reflect.Value) reflect.Value {
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	unshare(copied)
	return copied
}
