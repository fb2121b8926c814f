package sqltext

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const (
	// maxShape bounds a shape in bytes. A longer one loses its middle, which is most often a list of columns.
	maxShape = 400
	ellipsis = " …"
)

// shapeOf writes ? for each value. A list of values, and a run of equal rows, shrinks to its first item, so that
// the shape does not depend on how much data there is.
func shapeOf(words tokens, cut bool) string {
	var buffer [maxShape]byte
	shape := buffer[:0]
	namesObject := words.endsWithMadeUpName()
	var row span // within shape, the latest of a VALUES list
	rowStart, inList := 0, false
	for i := 0; i < len(words); i++ {
		t := words[i]
		if inList && t.is(",") && words.valueEnd(i+1) > i+1 {
			i = words.valueEnd(i+1) - 1
			continue
		}
		if t.spaced && len(shape) > 0 {
			shape = append(shape, ' ')
		}
		if end := words.valueEnd(i); end > i || namesObject && i == len(words)-1 {
			inList = words.at(i-1).is("[") || words.at(i-1).is("(") && words.at(i-2).is("IN")
			shape, i = append(shape, '?'), max(i, end-1)
			continue
		}
		shape, inList = append(shape, t.text...), false
		switch {
		case t.depth > 0:
		case t.is("("):
			rowStart = len(shape) - 1
		case t.is(")") && row.end > 0 && rowStart > row.end && bytes.Equal(shape[row.start:row.end], shape[rowStart:]):
			shape = shape[:row.end]
			rowStart = len(shape)
		case t.is(")"):
			row = span{rowStart, len(shape)}
		case !t.is(","):
			row = span{}
		}
	}
	if cut {
		if row.end > 0 {
			shape = shape[:row.end] // without the part of a row that follows
		}
		shape = append(shape[:min(len(shape), maxShape-len(ellipsis))], ellipsis...)
	}
	return shorten(string(shape))
}

// valueEnd returns the index after the value that starts at i, or i if none does.
func (ts tokens) valueEnd(i int) int {
	t := ts.at(i)
	switch {
	case t.isValue():
		return i + 1
	case t.kind == word:
		before := ts.at(i - 1)
		if (t.is("TRUE") || t.is("FALSE") || t.is("NULL")) && !before.is("IS") && !before.is("NOT") {
			return i + 1
		}
	case t.is("-") && ts.at(i+1).kind == number && !ts[i+1].spaced:
		if before := ts.at(i - 1); before.kind == symbol && !before.is(")") || t.spaced {
			return i + 2
		}
	}
	return i
}

// endsWithMadeUpName reports whether the last word is one that drivers number, which would make endless shapes.
func (ts tokens) endsWithMadeUpName() bool {
	first, last := ts[0], ts[len(ts)-1]
	return len(ts) > 1 && last.isName() && !last.is("ALL") &&
		(first.is("SAVEPOINT") || first.is("RELEASE") || first.is("DEALLOCATE") || first.is("ROLLBACK") && ts.has("TO"))
}

func shorten(shape string) string {
	if len(shape) > maxShape {
		const tail = maxShape / 2
		shape = shape[:maxShape-tail-len(ellipsis)-1] + ellipsis + " " + shape[len(shape)-tail:]
	}
	if !utf8.ValidString(shape) {
		return strings.ToValidUTF8(shape, "")
	}
	return shape
}
