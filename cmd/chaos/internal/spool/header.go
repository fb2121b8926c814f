package spool

import (
	"encoding/binary"
	"maps"
	"net/http"
	"slices"
)

// flatten writes each name, the number of its values, and those. Equal headers give equal texts.
func flatten(header http.Header) string {
	data := make([]byte, 0, 256)
	add := func(text string) { data = append(binary.AppendUvarint(data, uint64(len(text))), text...) }
	for _, name := range slices.Sorted(maps.Keys(header)) {
		add(name)
		data = binary.AppendUvarint(data, uint64(len(header[name])))
		for _, value := range header[name] {
			add(value)
		}
	}
	return string(data)
}

// unflatten cuts all names and values from one string, since a long run reads millions of headers.
func unflatten(data []byte) http.Header {
	header, all, at := http.Header{}, string(data), 0
	number := func() int {
		n, size := binary.Uvarint(data[at:])
		at += size
		return int(n)
	}
	next := func() string {
		length := number()
		at += length
		return all[at-length : at]
	}
	for at < len(data) {
		name := next()
		var values []string
		for range number() {
			values = append(values, next())
		}
		header[name] = values
	}
	return header
}
