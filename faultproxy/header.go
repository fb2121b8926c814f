package faultproxy

import (
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// Header is a request's header lines as they were sent, each "Name: value\r\n".
type Header string

// All yields each name and value in order.
func (h Header) All() iter.Seq2[string, string] { return http1.Fields(string(h)) }

// Values returns every value of the header called name, in any case.
func (h Header) Values(name string) []string {
	var values []string
	for key, value := range h.All() {
		if http1.Is(key, name) {
			values = append(values, value)
		}
	}
	return values
}

// Get returns the first value of the header called name, or "".
func (h Header) Get(name string) string {
	if start, end := h.find(name); start < end {
		return strings.Trim(string(h[start:end]), " \t\r\n")
	}
	return ""
}

// find returns the span from after the colon through the line end of the first header called name.
func (h Header) find(name string) (start, end int) {
	for line := range strings.Lines(string(h)) {
		if len(line) > len(name) && line[len(name)] == ':' && strings.EqualFold(line[:len(name)], name) {
			return start + len(name) + 1, start + len(line)
		}
		start += len(line)
	}
	return 0, 0
}

func (h Header) without(names ...string) Header {
	var kept strings.Builder
	for line := range strings.Lines(string(h)) {
		name, _, _ := strings.Cut(line, ":")
		if !slices.ContainsFunc(names, func(unwanted string) bool { return http1.Is(name, unwanted) }) {
			kept.WriteString(line)
		}
	}
	return Header(kept.String())
}

func headerOf(header http.Header) Header {
	var lines strings.Builder
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			lines.WriteString(name + ": " + value + "\r\n")
		}
	}
	return Header(lines.String())
}
