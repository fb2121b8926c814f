package service

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios/runner/internal/process"
)

func TestLinesAreJoinedAcrossWrites(t *testing.T) {
	var lines []string
	splitter := lineSplitter{line: func(line []byte) { lines = append(lines, string(line)) }}
	for _, piece := range []string{"bre", "aker open\r\nsecond\n", "\n"} {
		_, _ = splitter.Write([]byte(piece))
	}
	if want := []string{"breaker open", "second", ""}; !slices.Equal(lines, want) {
		t.Errorf("got %q, want %q", lines, want)
	}
}

func TestEndlessOutputNeedsBoundedMemory(t *testing.T) {
	found := false
	splitter := lineSplitter{line: func(line []byte) { found = found || bytes.Contains(line, []byte("needle")) }}
	var tail process.Tail
	for range 100 {
		piece := []byte("dle" + strings.Repeat("x", maxLine) + "nee")
		_, _ = splitter.Write(piece)
		_, _ = tail.Write(append(piece, "\nlast"...))
	}
	if !found || len(splitter.partial) > maxLine || !strings.HasSuffix(tail.String(), "\nlast") || len(tail.String()) > 1<<20 {
		t.Errorf("found = %v, with %d bytes pending and a tail of %d", found, len(splitter.partial), len(tail.String()))
	}
}
