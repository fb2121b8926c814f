package spool

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"

	"github.com/chaos/chaos/assert/history"
)

// coder writes or reads the records of one block. One function lists a record's fields for both directions.
//
// Writing a field clears it, so that whatever no function lists is left over. That rest is stored as JSON: a field
// that is added to a record is kept without a change here, and only needs listing if it is common.
type coder struct {
	reading bool
	data    []byte
	// lastMoment is what the next one is counted from, which keeps it short.
	lastMoment history.Time

	texts     table[string, string]
	heads     table[*history.Head, *history.Head]
	responses table[*history.Response, *history.Response]
	headers   table[uintptr, http.Header]
}

func newEncoder() *coder            { return &coder{data: make([]byte, 0, 32*blockSize)} }
func newDecoder(data []byte) *coder { return &coder{reading: true, data: data} }

type integer interface {
	~int | ~int16 | ~int64 | ~uint32 | ~uint64
}

func number[N integer](c *coder, n *N) {
	if c.reading {
		value, size := binary.Varint(c.data)
		*n, c.data = N(value), c.data[size:]
		return
	}
	c.data, *n = binary.AppendVarint(c.data, int64(*n)), 0
}

func (c *coder) moment(t *history.Time) {
	step := *t - c.lastMoment
	if !c.reading {
		c.lastMoment, *t = *t, 0
	}
	number(c, &step)
	if c.reading {
		c.lastMoment += step
		*t = c.lastMoment
	}
}

func (c *coder) flags(flags ...*bool) {
	bits := 0
	for i, flag := range flags {
		if *flag {
			bits |= 1 << i
		}
	}
	number(c, &bits)
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

// bytes returns what it has read, which is part of the block.
func (c *coder) bytes(toWrite []byte) (read []byte) {
	length := len(toWrite)
	number(c, &length)
	if c.reading {
		read, c.data = c.data[:length], c.data[length:]
	} else {
		c.data = append(c.data, toWrite...)
	}
	return read
}

func text[S ~string](c *coder, s *S) {
	value := string(*s)
	*s = S(c.texts.code(c, value, func() string { return string(c.bytes([]byte(value))) }))
}

func slice[T any](c *coder, items *[]T, fields func(*coder, *T)) {
	length := len(*items)
	number(c, &length)
	if c.reading && length > 0 {
		*items = make([]T, length)
		for i := range *items {
			fields(c, &(*items)[i])
		}
		return
	}
	for _, item := range *items {
		fields(c, &item)
	}
	*items = nil
}

// pointed returns what it has read, or nil if it writes. It leaves what toWrite points to as it is.
func pointed[T any](c *coder, toWrite *T, fields func(*coder, *T)) *T {
	value := new(T)
	if c.reading {
		fields(c, value)
		return value
	}
	*value = *toWrite
	fields(c, value)
	return nil
}

func rest[T any](c *coder, record *T) {
	var toWrite []byte
	if !c.reading && !reflect.ValueOf(record).Elem().IsZero() {
		toWrite = must(json.Marshal(record))
	}
	read := c.bytes(toWrite)
	if len(read) == 0 {
		return
	}
	// The JSON also has zeros for fields that were read before it.
	var others T
	must(0, json.Unmarshal(read, &others))
	from, to := reflect.ValueOf(others), reflect.ValueOf(record).Elem()
	for i := range from.NumField() {
		if !from.Field(i).IsZero() {
			to.Field(i).Set(from.Field(i))
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("a record has a field that JSON cannot hold: %w", err))
	}
	return value
}

// table lets a block hold each distinct value once, and name it by its number after that. The zero value is number 0.
type table[K comparable, V any] struct {
	numbers map[K]int
	values  []V
}

// code writes the value with this key, or reads one and returns it. It calls content for a value that is new.
func (t *table[K, V]) code(c *coder, key K, content func() V) (read V) {
	var zero K
	n, known := t.numbers[key]
	isNew := !c.reading && !known && key != zero
	if isNew {
		if t.numbers == nil {
			t.numbers = map[K]int{}
		}
		n = len(t.numbers) + 1
		t.numbers[key] = n
	}
	number(c, &n)
	switch {
	case isNew:
		content()
	case n > len(t.values):
		read = content()
		t.values = append(t.values, read)
	case n > 0:
		read = t.values[n-1]
	}
	return read
}
