package sqltext

import "strings"

type kind uint8

const (
	word       kind = iota
	quotedName      // "name" or `name`
	quotedText      // a string, however it is quoted
	number
	parameter
	symbol // one byte
)

type token struct {
	text   string
	depth  int32 // of the parentheses around it
	kind   kind
	spaced bool // white space or a comment comes before it
}

func (t token) is(keyword string) bool {
	return len(t.text) == len(keyword) && t.kind != quotedText && strings.EqualFold(t.text, keyword)
}

func (t token) isValue() bool { return t.kind == quotedText || t.kind == number || t.kind == parameter }
func (t token) isName() bool  { return t.kind == word || t.kind == quotedName }

type span struct{ start, end int }

type lexer struct {
	dialect  Dialect
	text     string
	at       int
	end      int // of the latest statement, without its semicolon
	comments []span
	unclosed bool // the text ended inside quotes
	// executable is set inside MySQL's /*! */, whose content the server runs.
	executable bool
}

// statement appends the tokens up to the semicolon that ends a statement.
func (l *lexer) statement(words tokens) tokens {
	var depth int32
	hasBody := false // of a routine, whose semicolons end nothing
	for {
		spaced := l.skipSpace()
		l.end = l.at
		if l.at == len(l.text) {
			return words
		}
		start := l.at
		t := token{kind: l.scan(), spaced: spaced, depth: depth}
		t.text = l.text[start:l.at]
		switch {
		case t.kind == word:
			hasBody = hasBody || len(words) > 0 && l.opensBody(words, t)
		case t.kind != symbol:
		case t.text == "(":
			depth++
		case t.text == ")" && depth > 0:
			depth--
			t.depth = depth
		case t.text == ";" && depth == 0 && !hasBody:
			return words
		}
		words = append(words, t)
	}
}

func (l *lexer) opensBody(before tokens, t token) bool {
	if t.is("ATOMIC") {
		return before[len(before)-1].is("BEGIN") || before[0].is("BEGIN")
	}
	return l.dialect.isMySQL() && t.is("BEGIN") && before[0].is("CREATE")
}

func (l *lexer) peek(ahead int) byte {
	if l.at+ahead < len(l.text) {
		return l.text[l.at+ahead]
	}
	return 0
}

// skipSpace also passes comments, and reports whether there was anything to pass.
func (l *lexer) skipSpace() bool {
	from, mysql := l.at, l.dialect.isMySQL()
	for l.at < len(l.text) {
		start := l.at
		switch c := l.text[l.at]; {
		case c <= ' ':
			l.at++
			continue
		case c == '-' && l.peek(1) == '-' && (!mysql || l.peek(2) <= ' '), c == '#' && mysql:
			l.skipWhile(func(c byte) bool { return c != '\n' && (mysql || c != '\r') })
		case c == '/' && l.peek(1) == '*' && mysql && (l.peek(2) == '!' || l.peek(2) == 'M' && l.peek(3) == '!'):
			l.at += strings.IndexByte(l.text[l.at:], '!') + 1
			l.skipWhile(isDigit)
			l.executable = true
		case c == '*' && l.peek(1) == '/' && l.executable:
			l.at += 2
			l.executable = false
		case c == '/' && l.peek(1) == '*':
			l.skipBlockComment()
		default:
			return l.at > from
		}
		l.comments = append(l.comments, span{start, l.at})
	}
	return l.at > from
}

func (l *lexer) skipBlockComment() {
	l.at += 2
	for depth := 1; depth > 0 && l.at < len(l.text); l.at++ {
		if l.peek(0) == '*' && l.peek(1) == '/' {
			depth--
			l.at++
		} else if l.peek(0) == '/' && l.peek(1) == '*' && !l.dialect.isMySQL() {
			depth++
			l.at++
		}
	}
}

func (l *lexer) skipWhile(is func(byte) bool) {
	for l.at < len(l.text) && is(l.text[l.at]) {
		l.at++
	}
}

func (l *lexer) scan() kind {
	mysql := l.dialect.isMySQL()
	backslash := l.dialect == MySQL || l.dialect == PostgreSQLWithBackslash
	switch c := l.text[l.at]; {
	case c == '\'', c == '"' && mysql: // under ANSI_QUOTES the second is a name, and hiding that does no harm
		l.skipString(backslash)
		return quotedText
	case c == '"', c == '`' && mysql:
		l.skipQuoted(false)
		if l.unclosed {
			return quotedText
		}
		return quotedName
	case isDigit(c), c == '.' && isDigit(l.peek(1)):
		l.skipNumber()
		return number
	case c == '?' && mysql:
		l.at++
		return parameter
	case c == '$' && !mysql:
		return l.scanDollar()
	case isWordByte(c):
		return l.scanWord(backslash)
	}
	l.at++
	return symbol
}

// scanWord takes a prefix, as in E'\n' or _utf8'a', as a part of its string.
func (l *lexer) scanWord(backslash bool) kind {
	start := l.at
	l.skipWhile(isWordByte)
	name := l.text[start:l.at]
	if (name == "U" || name == "u") && l.peek(0) == '&' && l.peek(1) == '\'' {
		l.at++
	}
	if l.peek(0) != '\'' || len(name) > 1 && name[0] != '_' {
		return word
	}
	l.skipString(backslash || !l.dialect.isMySQL() && (name == "E" || name == "e"))
	return quotedText
}

func (l *lexer) scanDollar() kind {
	start := l.at
	l.at++
	if isDigit(l.peek(0)) {
		l.skipWhile(isDigit)
		return parameter
	}
	l.skipWhile(func(c byte) bool { return c != '$' && isWordByte(c) })
	if l.peek(0) != '$' {
		return parameter
	}
	l.at++
	tag := l.text[start:l.at]
	if i := strings.Index(l.text[l.at:], tag); i >= 0 {
		l.at += i + len(tag)
	} else {
		l.at, l.unclosed = len(l.text), true
	}
	return quotedText
}

func (l *lexer) skipNumber() {
	for l.at++; l.at < len(l.text); l.at++ {
		c := l.text[l.at]
		signsExponent := (c == '+' || c == '-') && l.text[l.at-1]|0x20 == 'e' && isDigit(l.peek(1))
		if c != '.' && !signsExponent && (!isWordByte(c) || c == '$') {
			return
		}
	}
}

// skipString follows a string of PostgreSQL that goes on in the next line, since its prefix still holds there.
func (l *lexer) skipString(backslash bool) {
	for {
		l.skipQuoted(backslash)
		end, comments := l.at, len(l.comments)
		if l.dialect.isMySQL() {
			return
		}
		l.skipSpace()
		l.comments = l.comments[:comments]
		if l.peek(0) != '\'' || !strings.ContainsAny(l.text[end:l.at], "\r\n") {
			l.at = end
			return
		}
	}
}

func (l *lexer) skipQuoted(backslash bool) {
	quote := l.text[l.at]
	for l.at++; l.at < len(l.text); l.at++ {
		switch c := l.text[l.at]; {
		case c == '\\' && backslash, c == quote && l.peek(1) == quote:
			l.at++
		case c == quote:
			l.at++
			return
		}
	}
	l.at, l.unclosed = len(l.text), true
}

// without returns a part of the text with a space for each of the comments, which must lie within it.
func (l *lexer) without(comments []span, start, end int) string {
	if len(comments) == 0 {
		return l.text[start:end]
	}
	var b strings.Builder
	for _, comment := range comments {
		b.WriteString(l.text[start:comment.start])
		b.WriteByte(' ')
		start = comment.end
	}
	b.WriteString(l.text[start:end])
	return b.String()
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || isDigit(c) || c == '_' || c == '$' || c >= 0x80
}

// tokens are those of one statement.
type tokens []token

// at returns a token that is no keyword for an index that is out of range.
func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{kind: symbol}
	}
	return ts[i]
}

// find returns the index of a keyword at any depth, or -1.
func (ts tokens) find(keyword string) int {
	for i := range ts {
		if ts[i].is(keyword) {
			return i
		}
	}
	return -1
}

func (ts tokens) has(keyword string) bool { return ts.find(keyword) >= 0 }

func (ts tokens) firstQuote() int {
	for i := range ts {
		if ts[i].kind == quotedText {
			return i
		}
	}
	return -1
}

// upToClose returns the tokens before the parenthesis that closes around the first.
func (ts tokens) upToClose() tokens {
	for i := range ts {
		if ts[i].depth < ts[0].depth {
			return ts[:i]
		}
	}
	return ts
}
