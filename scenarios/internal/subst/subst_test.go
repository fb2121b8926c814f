package subst

import (
	"strings"
	"testing"
)

func FuzzSplitLosesNothing(f *testing.F) {
	f.Add("a ${env.A:-${port.b}} $${var.c} ${HOME} $D")
	f.Add("${var.unclosed")
	f.Fuzz(func(t *testing.T, text string) {
		if same := MapLiterals(text, func(_, literal string) string { return literal }); same != text {
			t.Fatalf("rewritten as %q", same)
		}
		parts, err := Split(text)
		var joined strings.Builder
		for _, part := range parts {
			joined.WriteString(part.Source)
		}
		if err == nil && joined.String() != text {
			t.Fatalf("split into %+v", parts)
		}
	})
}
