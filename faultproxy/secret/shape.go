package secret

import "strings"

// shapes are the secrets that need no name. Each is read from the end of its marker, and tells how far it has read.
var shapes = []struct {
	marker string
	read   func(s *scanner, after int) int
}{
	{"://", (*scanner).readURLLogin},
	{`:\/\/`, (*scanner).readURLLogin}, // as PHP writes JSON
	{"@tcp(", (*scanner).readDSNLogin},
	{"@unix(", (*scanner).readDSNLogin},
	{"Bearer ", (*scanner).readBearer},
	{"bearer ", (*scanner).readBearer},
	{jwtStart, (*scanner).readJWT},
	{"hooks.slack.com/services/", (*scanner).readWebhook},
	{"PRIVATE KEY-----", (*scanner).readPrivateKey},
}

// jwtStart is {" and a letter, in base64.
const jwtStart = "eyJ"

func (s *scanner) findShapes() {
	for _, shape := range shapes {
		for at := 0; ; {
			next := strings.Index(s.text[at:], shape.marker)
			if next < 0 {
				break
			}
			at = shape.read(s, at+next+len(shape.marker))
		}
	}
}

// schemeLength is the length of the scheme if text begins with a URL, and otherwise 0.
func schemeLength(text string) int {
	const longest = 32 // beyond any scheme in use, and it keeps the search linear
	n := run(text[:min(len(text), longest)], func(c byte) bool { return isLetter(c) || isDigit(c) || c == '+' })
	if strings.HasPrefix(text[n:], "://") {
		return n
	}
	return 0
}

// readURLLogin takes the password of user:password@host, also one whose / ? # or @ should have been escaped.
func (s *scanner) readURLLogin(start int) int {
	const shortestToken = 20 // a login without a password is a name if it is shorter
	end := start
	for end < len(s.text) && s.text[end] > ' ' && strings.IndexByte(`"<>`, s.text[end]) < 0 &&
		!strings.HasPrefix(s.text[end:], "://") && !strings.HasPrefix(s.text[end:], `:\/\/`) {
		end++
	}
	url := s.text[start:end]
	authority := url[:run(url, func(c byte) bool { return strings.IndexByte(`/?#\`, c) < 0 })]
	at := strings.LastIndexByte(authority, '@')
	if at < 0 && !isHostAndPort(authority) {
		at = strings.LastIndexByte(url, '@')
	}
	if at >= 0 && !strings.Contains(s.text[max(0, start-len(`https:\/\/`)):start], "http") { // only a web path may hold an @
		beforeQuery, _, _ := strings.Cut(url[at:], "?")
		at += strings.LastIndexByte(beforeQuery, '@')
	}
	if at < 0 {
		return end
	}
	if colon := strings.IndexByte(url[:at], ':'); colon < 0 {
		s.add(start, start+at, shortestToken)
	} else if !s.isNoValue("", start+colon+1) {
		s.add(start+colon+1, start+at, 1)
	}
	return end
}

func isHostAndPort(authority string) bool {
	_, port, _ := strings.Cut(authority, ":")
	return port == "" || port[0] == '$' || authority[0] == '[' || run(port, isDigit) > 0 && !inWord((port + "/")[run(port, isDigit)])
}

// readDSNLogin takes the password of user:password@tcp(host), as Go's driver for MySQL has it.
func (s *scanner) readDSNLogin(after int) int {
	const longestLogin = 300 // keeps the search linear
	end := strings.LastIndexByte(s.text[:after], '@')
	login := s.text[max(0, end-longestLogin):end]
	login = login[strings.LastIndexAny(login, " \t\n\"'")+1:]
	if _, password, ok := strings.Cut(login, ":"); ok && !strings.HasPrefix(password, "//") {
		s.add(end-len(password), end, 1)
	}
	return after
}

func (s *scanner) readBearer(start int) int {
	const shortest = 8 // anything shorter is more likely a word than a token
	end := start + run(s.text[start:], func(c byte) bool { return inWord(c) || strings.IndexByte(".~+/=", c) >= 0 })
	if word := strings.TrimSuffix(s.text[start:end], "."); run(word, isLower) < len(word) { // not "bearer authentication"
		s.add(start, end, shortest)
	}
	return end
}

func (s *scanner) readJWT(after int) int {
	start := after - len(jwtStart)
	end := start + run(s.text[start:], func(c byte) bool { return inWord(c) || c == '.' })
	if token := strings.TrimRight(s.text[start:end], "."); strings.Count(token, ".") >= 2 {
		s.add(start, start+len(token), minLength)
	}
	return end
}

func (s *scanner) readWebhook(start int) int {
	end := start + run(s.text[start:], func(c byte) bool { return inWord(c) || c == '/' })
	s.add(start, end, minLength)
	return end
}

// readPrivateKey takes the base64 of a PEM block, whose line ends may be escaped.
func (s *scanner) readPrivateKey(start int) int {
	const longestHeading = len("-----BEGIN ENCRYPTED PRIVATE KEY-----")
	if !strings.Contains(s.text[max(0, start-longestHeading):start], "-----BEGIN ") {
		return start
	}
	block := s.text[start : start+run(s.text[start:], func(c byte) bool { return c != '-' && c != '"' })]
	end := start + len(strings.TrimRight(block, " \r\n"))
	s.add(end-len(strings.Trim(block, " \r\n")), end, minLength)
	return end
}
