package secret

import (
	"net/url"
	"strings"
)

// longestName bounds how far back a name is looked for, which keeps the search linear.
const longestName = 100

// assignment is a name and the sign that gives it a value: token=…, "token": …, token%3D… or <token>….
type assignment struct {
	name, sign string
	// before is the text before the name, and quote the one that follows the name, if any.
	before, quote string
	// value is where the text after the sign begins.
	value int
}

func (s *scanner) findAssignments() {
	for i := 0; i < len(s.text); i++ {
		sign := ""
		switch s.text[i] {
		case '=', ':':
			sign = s.text[i : i+1]
		case '>':
			sign, s.valueIsSecret = ">", false
		case '}':
			s.valueIsSecret = false
		case '%':
			if hasSuffixFold(s.text[i:min(i+3, len(s.text))], "%3D") {
				sign = "%3D"
			}
		}
		if sign != "" {
			i = max(i, s.readAssignment(s.assignmentAt(i, sign))-1)
		}
	}
}

func (s *scanner) assignmentAt(at int, sign string) assignment {
	head := strings.TrimRight(s.text[max(0, at-longestName):at], " \t")
	quote := quoteBefore(head)
	head = head[:len(head)-len(quote)]
	before, name := cutName(head)
	if strings.Contains(name, "%") {
		if decoded, err := url.QueryUnescape(name); err == nil {
			before, name = cutName(before + decoded)
		}
	}
	return assignment{name: name, sign: sign, before: before, quote: quote, value: at + len(sign)}
}

func cutName(head string) (before, name string) {
	start := len(head)
	for start > 0 && (inWord(head[start-1]) || strings.IndexByte(".[]%", head[start-1]) >= 0) {
		start--
	}
	return head[:start], head[start:]
}

func (a assignment) inQuery() bool {
	return a.sign != ":" && (strings.HasSuffix(a.before, "?") || strings.HasSuffix(a.before, "&") || strings.HasSuffix(a.before, "&amp;"))
}

// readAssignment takes the value if the name is that of a secret. It returns how far it has read, or 0.
func (s *scanner) readAssignment(a assignment) int {
	switch {
	case a.name == "":
	case a.sign == ">":
		return s.readElement(a)
	case a.inQuery(), a.sign == "%3D":
		return s.readParameter(a)
	case a.name == "name":
		s.noteName(a)
	case isName(a.name), s.valueIsSecret && (a.name == "value" || a.name == "content"):
		return s.readValue(a)
	}
	return 0
}

func (s *scanner) readElement(a assignment) int {
	if !strings.HasSuffix(a.before, "<") || !isName(a.name) || s.isNoValue(a.name, a.value) {
		return 0
	}
	end := a.value + run(s.text[a.value:], func(c byte) bool { return c != '<' && c != '\n' })
	if !strings.HasPrefix(s.text[end:], "</") {
		return 0 // as in "usage: login <token> [flags]"
	}
	s.addValue(a.name, a.value, end, minLength)
	return end
}

func (s *scanner) readParameter(a assignment) int {
	if !isParameter(a.name) || s.isNoValue(a.name, a.value) {
		return 0
	}
	end := a.value + bareLength(s.text[a.value:], queryEnders)
	s.add(a.value, end, 1)
	return end
}

func (s *scanner) noteName(a assignment) {
	rest := strings.TrimLeft(s.text[a.value:min(a.value+longestName, len(s.text))], " ")
	rest = rest[len(quoteAt(rest)):]
	s.valueIsSecret = isName(rest[:bareLength(rest, textEnders)])
}

func (s *scanner) readValue(a assignment) int {
	spaces := run(s.text[a.value:], isSpace)
	start := a.value + spaces
	if a.sign == "=" && strings.HasPrefix(s.text[start:], ">") { // Ruby's and PHP's =>
		start += 1 + run(s.text[start+1:], isSpace)
	} else if a.sign == "=" && spaces > 0 && !isSpace(s.text[a.value-2]) {
		return 0 // "password= user=bob" gives none
	}
	rest := s.text[start:]
	switch {
	case rest == "", rest[0] == '=', rest[0] == ':':
		return 0
	case rest[0] == '[':
		return s.readList(a, start+1)
	case quoteAt(rest) != "":
		return s.readQuoted(a, start)
	case a.sign == ":" && spaces == 0 && a.quote == "" && !a.isHeader():
		return 0 // a host and its port, or the key of a cache
	}
	return s.readBare(a, start)
}

// isHeader tells X-Api-Key:abc from session:42.
func (a assignment) isHeader() bool {
	return a.name != strings.ToLower(a.name) || a.followsHeaderFlag()
}

func (a assignment) followsHeaderFlag() bool {
	flag := strings.TrimRight(a.before, ` "',=`)
	return strings.HasSuffix(flag, "-H") || strings.HasSuffix(flag, "--header")
}

// readList reads ["a", "b"], and Go's [a] for a header.
func (s *scanner) readList(a assignment, start int) int {
	if a.quote == "" && start < len(s.text) && inWord(s.text[start]) {
		return s.readBare(a, start)
	}
	for end := 0; ; start = end {
		start += run(s.text[start:], func(c byte) bool { return c <= ' ' || c == ',' })
		quote := quoteAt(s.text[start:])
		if quote == "" {
			return end
		}
		end = s.readQuoted(a, start)
		if end == 0 || !strings.HasPrefix(s.text[end:], quote) {
			return max(start, end)
		}
		end += len(quote)
	}
}

func (s *scanner) readQuoted(a assignment, start int) int {
	quote := quoteAt(s.text[start:])
	start += len(quote)
	if a.quote == "" && endsString(s.text[start:]) || s.isNoValue(a.name, start) {
		return 0
	}
	end := start + quotedLength(s.text[start:], quote)
	s.addValue(a.name, start, end, minLength)
	return end
}

func (s *scanner) readBare(a assignment, start int) int {
	rest := s.text[start:]
	if s.isNoValue(a.name, start) {
		return 0
	}
	if a.sign == ":" && a.quote == "" && hasSuffixFold(a.name, "cookie") && a.isHeader() {
		end := start + run(rest, func(c byte) bool { return c >= ' ' && strings.IndexByte(`"'\]`, c) < 0 })
		s.addValue(a.name, start, end, minLength)
		return end
	}
	scheme := schemePrefix("", rest)
	if a.sign == ":" && scheme == 0 && !a.followsHeaderFlag() && isProse(rest) {
		return 0
	}
	end := start + scheme + bareLength(rest[scheme:], textEnders)
	s.add(start+scheme, end, minLength)
	return end
}

// isProse is true of the rest of "getting a session: connection refused".
func isProse(text string) bool {
	n := run(text, isLetter)
	return n > 0 && n+1 < len(text) && text[n] == ' ' && isLower(text[n+1])
}
