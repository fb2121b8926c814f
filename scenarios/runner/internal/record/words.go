package record

import (
	"hash/maphash"
	"regexp"
)

// word is the hash of a run of letters and digits. Ids are compared as words, so that 17 is not found in 170, and
// so that no text of a call is kept.
type word uint64

// wordPattern takes escapes such as %2F and \n for what parts words.
var (
	wordPattern = regexp.MustCompile(`%[0-9A-Fa-f]{2}|\\u[0-9A-Fa-f]{4}|\\[nrt]|([0-9A-Za-z]+)`)
	wordSeed    = maphash.MakeSeed()
)

func wordsOf(text []byte) (words []word) {
	for _, match := range wordPattern.FindAllSubmatchIndex(text, -1) {
		if match[2] >= 0 {
			words = append(words, word(maphash.Bytes(wordSeed, text[match[2]:match[3]])))
		}
	}
	return words
}
