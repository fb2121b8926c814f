// Package secret masks credentials in text. It knows them by the names that they stand under, by their shape, and
// from a list of values. Proxies, the runner and the reports all use it, so that they agree on what is secret.
//
// Its time grows with the length of the text, and not with the number of secrets.
package secret

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"
)

// Mask stands in for a secret. It is a bare word, so that it fits in YAML, URLs and commands alike.
const Mask = "REDACTED"

var tagSeed = maphash.MakeSeed()

// Tag is [Mask] with a suffix that is equal for equal values within one process, and of no use for guessing them.
func Tag(value string) string {
	return fmt.Sprintf("%s-%06x", Mask, maphash.String(tagSeed, value)&0xffffff)
}

// Masker finds secrets. The zero value knows them by name and shape alone. It is safe for use from many goroutines.
type Masker struct {
	// plain gives the known value for each way of writing one.
	plain map[string]string
	forms *automaton
}

// NewMasker returns a masker that also finds these values wherever they stand: as they are, or escaped for a URL,
// JSON, HTML or a shell.
func NewMasker(known []string) Masker {
	plain := formsOf(known)
	return Masker{plain, newAutomaton(plain)}
}

// Hide puts [Mask] in place of each secret in text. The name is that of the header, variable or field whose value
// the text is, or empty.
func (m Masker) Hide(name, text string) string {
	return m.Replace(name, text, func(string, string) string { return Mask })
}

// Replace is [Masker.Hide] with a stand-in of the caller's choice. standIn gets each secret as it is written, and the
// known value that this spells, which is empty for a secret that was found only by its name or shape.
func (m Masker) Replace(name, text string, standIn func(written, known string) string) string {
	spans := around(m.knownIn(text), placesIn(name, text))
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for _, s := range spans {
		written, known := text[s.start:s.end], ""
		if s.known {
			known = cmp.Or(m.plain[written], written) // two that overlap count as one
		}
		out.WriteString(text[done:s.start])
		out.WriteString(standIn(written, known))
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// span is where a secret stands in a text.
type span struct {
	start, end int
	known      bool
}

// merged sorts spans, and joins those that overlap.
func merged(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	joined := spans[:0]
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.start < joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// around adds to the known secrets what they leave of the others. A known one stays whole and apart, so that it has
// the same stand-in wherever it occurs.
func around(known, others []span) []span {
	if len(known) == 0 {
		return others
	}
	all := slices.Clone(known)
	for _, s := range others {
		for len(known) > 0 && known[0].end <= s.start {
			known = known[1:]
		}
		for _, k := range known {
			if k.start >= s.end {
				break
			}
			if k.start > s.start {
				all = append(all, span{start: s.start, end: k.start})
			}
			s.start = k.end
		}
		if s.start < s.end {
			all = append(all, s)
		}
	}
	return merged(all)
}
