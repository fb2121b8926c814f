// Package likeness compares the bodies of answers.
package likeness

import (
	"strings"
	"unicode"
)

// Wording is what a set of bodies have in common. It lets ids, counters and times differ.
type Wording struct {
	bodies int
	// seen counts the bodies that have each word.
	seen map[string]int
	// always counts the words that every body has.
	always int
	// open means that some word came only once, so that new words are to be expected.
	open bool
}

// Learn takes each distinct body with the number of times that it came.
func Learn(bodies map[string]int) *Wording {
	w := &Wording{seen: map[string]int{}}
	for body, n := range bodies {
		w.bodies += n
		for word := range words(body) {
			w.seen[word] += n
		}
	}
	for _, n := range w.seen {
		switch n {
		case w.bodies:
			w.always++
		case 1:
			w.open = true
		}
	}
	return w
}

// Fits reports whether body has every word that all the learnt ones had and, unless their words varied, no other.
func (w *Wording) Fits(body string) bool {
	always := 0
	for word := range words(body) {
		switch n := w.seen[word]; {
		case n == w.bodies:
			always++
		case n == 0 && !w.open:
			return false
		}
	}
	return always == w.always
}

// words leaves out whatever has a digit or could be a hexadecimal id.
func words(body string) map[string]bool {
	found := map[string]bool{}
	apart := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' }
	for word := range strings.FieldsFuncSeq(body, apart) {
		if !strings.ContainsFunc(word, unicode.IsDigit) && strings.Trim(word, "abcdefABCDEF-_") != "" {
			found[word] = true
		}
	}
	return found
}
