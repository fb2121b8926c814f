package secret

import (
	"slices"
	"strings"
)

var (
	// endings mark a secret also when run together with another word, as in PGPASSWORD.
	endings = strings.Fields(`token secret secrets password passwd passphrase passcode credential credentials cookie cookies
		authorization authentication signature sessionid sessid csrf xsrf jwt apikey accesskey authkey privatekey secretkey
		sessionkey requirepass masterauth storepass keypass`)
	// wholeWords are too short or too common for that.
	wholeWords = strings.Fields("auth bearer otp pass pw pwd session sid sig")
	// openKeys are the kinds of key that are no secret.
	openKeys = strings.Fields("cache foreign partition primary public socket sort websocket")
	// aboutOne are last words that make a name tell of a secret without holding it.
	aboutOne = strings.Fields(`url uri host port addr address endpoint path file dir sock stdin name user username type method
		mode header ttl timeout expiry length size count enabled required service provider store prefix ms seconds`)
	// switches are first words that make a name a yes or a no, as in --no-auth.
	switches = strings.Fields("no skip disable enable use has is")
)

// isName reports whether a header, variable, field, flag or parameter with this name holds a secret.
// "key" alone does not count, since most keys are those of maps and caches.
func isName(name string) bool {
	found, previous := false, ""
	for name != "" {
		var word string
		word, name = nextWord(name)
		switch {
		case word == "":
			continue
		case word == "idempotency", previous == "" && slices.Contains(switches, word):
			return false
		case word == "key":
			found = found || previous != "" && !slices.Contains(openKeys, previous)
		case word == "credentials" && previous == "allow": // the CORS header
		case slices.Contains(wholeWords, word), hasEnding(word):
			found = true
		}
		previous = word
	}
	return found && !slices.Contains(aboutOne, previous)
}

// isParameter is isName for a header or a query, where "key" alone is as a rule an API key.
func isParameter(name string) bool { return strings.EqualFold(name, "key") || isName(name) }

func hasEnding(word string) bool {
	for _, ending := range endings {
		if len(word) >= len(ending) && word[len(word)-len(ending)] == ending[0] && strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

// nextWord cuts at what is no letter, or at the hump of camelCase, and returns the word in lower case.
func nextWord(name string) (word, rest string) {
	for i := range len(name) {
		switch {
		case !isLetter(name[i]):
			return strings.ToLower(name[:i]), name[i+1:]
		case i > 0 && isUpper(name[i]) && isLower(name[i-1]):
			return strings.ToLower(name[:i]), name[i:]
		}
	}
	return strings.ToLower(name), ""
}

func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return isLower(c) || isUpper(c) }

// inWord is true of the bytes of an identifier or of base64url.
func inWord(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' }

// run is the length of the longest start of text whose bytes all fit.
func run(text string, fits func(byte) bool) int {
	n := 0
	for n < len(text) && fits(text[n]) {
		n++
	}
	return n
}
