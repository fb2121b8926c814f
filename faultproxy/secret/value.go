package secret

import (
	"slices"
	"strconv"
	"strings"
)

// minLength keeps the counts and switches of a log or a JSON answer from being taken for secrets. It does not hold
// for a header, a query or a URL's password, whose place leaves no doubt.
const minLength = 4

var (
	// authSchemes come before a credential, and are no part of it.
	authSchemes = strings.Fields("bearer basic token digest apikey negotiate")
	// blanks say that there is no secret.
	blanks = strings.Fields("true false null none nil undefined [redacted]")
	// quotes include those of JSON within a JSON string, and within HTML.
	quotes = []string{`\"`, `"`, `'`, "&quot;", "&#34;"}
)

// scanner collects the places of secrets in one text.
type scanner struct {
	text  string
	found []span
	// valueIsSecret is set from name="csrf" to the end of its tag or object, where value="…" holds the secret.
	valueIsSecret bool
}

// placesIn finds the secrets that show by their name or shape.
func placesIn(name, text string) []span {
	s := scanner{text: text}
	if isParameter(name) && !s.isNoValue(name, 0) {
		s.addValue(name, 0, len(text), 1)
	} else {
		s.findAssignments()
		s.findFlags()
		s.findShapes()
	}
	return merged(s.found)
}

// isNoValue reports whether the name's value, which begins at start, only refers to something.
func (s *scanner) isNoValue(name string, start int) bool {
	rest := s.text[start:]
	switch {
	case rest == "":
		return true
	case name == "PWD":
		return rest[0] == '/' // the shell's; ODBC has a password under that name
	case rest[0] == '$' && len(rest) > 1:
		return rest[1] == '{' || rest[1] == '(' || isShellVariable(rest[1:])
	}
	// What is secret in a URL is found by its shape.
	return schemeLength(rest) > 0 || strings.HasPrefix(rest, "jdbc:") || strings.HasPrefix(rest, "./") || strings.HasPrefix(rest, "../")
}

func isShellVariable(text string) bool {
	name := text[:run(text, inWord)]
	return name != "" && isUpper(name[0]) && name == strings.ToUpper(name)
}

// addValue takes the whole value of a secret name. A credential keeps its scheme, and a cookie its name and attributes.
func (s *scanner) addValue(name string, start, end, shortest int) {
	start += run(s.text[start:end], isSpace)
	value := strings.TrimRight(s.text[start:end], " \t\r\n")
	if !hasSuffixFold(name, "cookie") {
		s.add(start+schemePrefix(name, value), start+len(value), shortest)
		return
	}
	for cookie := range strings.SplitSeq(value, ";") {
		s.add(start+strings.IndexByte(cookie, '=')+1, start+len(cookie), shortest)
		if hasSuffixFold(name, "set-cookie") {
			return
		}
		start += len(cookie) + 1
	}
}

// schemePrefix is the length of "Bearer " and its like at the start of a value.
func schemePrefix(name, value string) int {
	n := run(value, inWord)
	spaces := run(value[n:], isSpace)
	if spaces > 0 && (hasSuffixFold(name, "authorization") || slices.Contains(authSchemes, strings.ToLower(value[:n]))) {
		return n + spaces
	}
	return 0
}

func (s *scanner) add(start, end, shortest int) {
	value, _, _ := strings.Cut(s.text[start:end], "${") // a substitution, or the request's id
	if len(value) >= shortest && !isBlank(value) {
		s.found = append(s.found, span{start: start, end: start + len(value)})
	}
}

// isBlank is true of what is no secret under any name: a keyword, a measurement, and what is masked already.
func isBlank(value string) bool {
	if strings.ContainsAny(value, ".-") {
		if _, err := strconv.ParseFloat(value, 64); err == nil {
			return true
		}
	}
	return strings.Trim(value, "*") == "" || strings.Contains(value, Mask) ||
		slices.ContainsFunc(blanks, func(blank string) bool { return strings.EqualFold(blank, value) })
}

func quoteAt(text string) string {
	for _, quote := range quotes {
		if strings.HasPrefix(text, quote) {
			return quote
		}
	}
	return ""
}

func quoteBefore(text string) string {
	for _, quote := range quotes {
		if strings.HasSuffix(text, quote) {
			return quote
		}
	}
	return ""
}

// quotedLength is the length of the text before its closing quote, or before the end of its line if it was cut off.
func quotedLength(text, quote string) int {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\n', c == '\r', strings.HasPrefix(text[i:], quote):
			return i
		case c == '"' && endsString(text[i+1:]): // the JSON string around it ends first
			return i
		case quote == `\"` && strings.HasPrefix(text[i:], `\\\"`):
			i += 3
		case c == '\\' && !strings.HasPrefix(text[i+1:], `'`):
			i++
		}
	}
	return len(text)
}

// endsString reports whether a quote before this text closes a string, and does not open one.
func endsString(after string) bool {
	return after == "" || strings.IndexByte(",:}]>) \r\n", after[0]) >= 0
}

// bareLength is the length of a value without quotes, which any of these bytes ends.
func bareLength(text, enders string) int {
	n := run(text, func(c byte) bool { return c > ' ' && strings.IndexByte(enders, c) < 0 })
	if strings.HasPrefix(text[max(n-1, 0):], "${") {
		return max(n-1, 0)
	}
	return len(strings.TrimRight(text[:n], ")]"))
}

// The bytes that end a value without quotes: in a query, in a command, and anywhere else.
const (
	queryEnders = "\"'<>\\{&#"
	wordEnders  = "\"'<>\\{&;|`"
	textEnders  = "\"'<>\\{&;`,}"
)

func isSpace(c byte) bool { return c == ' ' || c == '\t' }

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}
