package marker

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTokensDoNotDependOnHowTheStreamIsSplit(t *testing.T) {
	const id = "c4a05f1e-0000-4000-8000-000000000001"
	text := `{"a":"order-` + id + `ff","b":"C4A05F1E00zz","c":"` + id + `","d":"c4a05f1"} c4a05f1e-2`
	want := []string{id, "c4a05f1e00", "c4a05f1e-2"}
	for size := 1; size <= len(text); size++ {
		scanner := Scanner{Prefix: []byte("c4a05f1e")}
		for piece := range slices.Chunk([]byte(text), size) {
			scanner.Scan(piece)
		}
		if got := scanner.Flush(); !slices.Equal(got, want) {
			t.Fatalf("in pieces of %d: got %q, want %q", size, got, want)
		}
	}
}

func TestTokenIsFoundAtAnyPlaceInALongText(t *testing.T) {
	const id = "c4a05f1e-0000-4000-8000-000000000001"
	for place := range 3 * windowSize {
		scanner := Scanner{Prefix: []byte(id[:8])}
		scanner.ScanString(strings.Repeat(" ", place) + strings.ToUpper(id) + strings.Repeat("f", windowSize))
		if got := scanner.Flush(); !slices.Equal(got, []string{id}) {
			t.Fatalf("at %d: got %q", place, got)
		}
	}
}

func TestTokensAreBounded(t *testing.T) {
	scanner := Scanner{Prefix: []byte("abc")}
	for i := range 2 * maxTokens {
		scanner.Scan(fmt.Appendf(nil, "abc%d ", i))
	}
	if got := len(scanner.Flush()); got != maxTokens {
		t.Fatalf("got %d tokens, want %d", got, maxTokens)
	}
}

func FuzzSplittingChangesNothing(f *testing.F) {
	f.Add("x c4a05f1e-0000-4000-8000-000000000001ff C4A05F1E00zz", uint8(7))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		whole, split := Scanner{Prefix: []byte("c4a05f1e")}, Scanner{Prefix: []byte("c4a05f1e")}
		whole.Scan([]byte(text))
		for piece := range slices.Chunk([]byte(text), int(size)+1) {
			split.Scan(piece)
		}
		if got, want := split.Flush(), whole.Flush(); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
