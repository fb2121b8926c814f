package secret

import (
	"slices"
	"strings"
	"unicode"
)

var (
	// endings mark a secret also when run together with another word, as in PGPASSWORD.
	endings = strings.Fields("token secret secrets password passwd passphrase credential credentials authorization cookie cookies apikey signature sessionid")
	// wholeWords are too short or too common for that.
	wholeWords = strings.Fields("auth pass pw jwt sig bearer session")
	// openKeys are the kinds of key that are no secret.
	openKeys = strings.Fields("idempotency cache partition public sort primary websocket socket")
	// aboutOne are last words that make a name tell of a secret without holding it.
	aboutOne = strings.Fields(`url uri host port addr address endpoint path file dir sock name user username type method mode
		header ttl timeout expiry length size enabled required service provider store prefix ms seconds`)
)

// IsName reports whether a header, variable or parameter with this name holds a secret.
func IsName(name string) bool {
	found, previous := false, ""
	for name != "" {
		var word string
		if word, name = nextWord(name); word == "" {
			continue
		}
		switch {
		case word == "key" || word == "pwd":
			found = found || previous != "" && !slices.Contains(openKeys, previous)
		case word == "credentials" && previous == "allow": // the CORS header
		case slices.Contains(wholeWords, word), slices.ContainsFunc(endings, func(e string) bool { return strings.HasSuffix(word, e) }):
			found = true
		}
		previous = word
	}
	return found && !slices.Contains(aboutOne, previous)
}

// nextWord cuts at a separator or at the hump of camelCase, and returns the word in lower case.
func nextWord(name string) (word, rest string) {
	afterLower := false
	for i, r := range name {
		if r == '-' || r == '_' || r == '.' || r == ' ' {
			return strings.ToLower(name[:i]), name[i+1:]
		}
		if afterLower && unicode.IsUpper(r) {
			return strings.ToLower(name[:i]), name[i:]
		}
		afterLower = unicode.IsLower(r)
	}
	return strings.ToLower(name), ""
}
