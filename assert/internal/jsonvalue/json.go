// Package jsonvalue compares JSON values.
package jsonvalue

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"
)

// Value is a decoded JSON value whose numbers are exact.
type Value struct{ value any }

// Parse reports whether text is one JSON value.
func Parse(text string) (Value, bool) {
	text = strings.TrimPrefix(text, "\ufeff")
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var j Value
	return j, decoder.Decode(&j.value) == nil && strings.TrimSpace(text[decoder.InputOffset():]) == ""
}

// Includes reports whether j has all of want: each field of an object, and a different item for each item of a
// list, in any order. An empty list stands only for an empty list.
func (j Value) Includes(want Value) bool { return includes(j.value, want.value) }

func includes(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, ok := got.(map[string]any)
		for key, field := range want {
			if value, has := object[key]; !has || !includes(value, field) {
				return false
			}
		}
		return ok
	case []any:
		list, ok := got.([]any)
		return ok && (len(want) > 0 || len(list) == 0) && includesItems(list, want)
	case json.Number:
		number, ok := got.(json.Number)
		return ok && equalNumbers(number, want)
	}
	return got == want
}

// includesItems finds a matching by augmenting paths, since one item may fit several wishes.
func includesItems(list, want []any) bool {
	takenBy := slices.Repeat([]int{-1}, len(list))
	var place func(w int, tried []bool) bool
	place = func(w int, tried []bool) bool {
		for i, item := range list {
			if tried[i] || !includes(item, want[w]) {
				continue
			}
			tried[i] = true
			if takenBy[i] < 0 || place(takenBy[i], tried) {
				takenBy[i] = w
				return true
			}
		}
		return false
	}
	for w := range want {
		if !place(w, make([]bool, len(list))) {
			return false
		}
	}
	return true
}

func equalNumbers(a, b json.Number) bool {
	const bits = 256
	x, _, errX := big.ParseFloat(string(a), 10, bits, big.ToNearestEven)
	y, _, errY := big.ParseFloat(string(b), 10, bits, big.ToNearestEven)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}
