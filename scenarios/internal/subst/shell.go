package subst

import (
	"fmt"
	"regexp"
	"strings"
)

// Shell builds a command from its author's text and from values, which stay data whatever they hold.
type Shell struct {
	// Windows quotes for cmd.exe in place of sh.
	Windows bool

	out strings.Builder
	// open holds the quotes, parentheses and comment that the text so far has left open.
	open []byte
	// last is the byte before this point; an escaped one counts as a letter.
	last byte
	// lost is set once the text uses syntax whose quoting rules are not followed here.
	lost bool
}

var (
	harmless        = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)
	harmlessWindows = regexp.MustCompile(`^[\pL\pN_@+:./\\-]+$`)
	plainParameter  = regexp.MustCompile(`^\$\{[\w:./=+@#%*-]*\}`)
	inDoubleQuotes  = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
)

func (s *Shell) String() string { return s.out.String() }

// Literal adds text that the author wrote.
func (s *Shell) Literal(text string) {
	s.out.WriteString(text)
	for i := 0; i < len(text) && !s.lost; i++ {
		if s.Windows {
			s.last = text[i]
			if text[i] == '"' {
				s.toggle('"')
			}
		} else {
			s.scan(text[i:])
		}
	}
}

func (s *Shell) inside() byte {
	if len(s.open) == 0 {
		return 0
	}
	return s.open[len(s.open)-1]
}

func (s *Shell) toggle(quote byte) {
	if s.inside() == quote {
		s.open = s.open[:len(s.open)-1]
	} else {
		s.open = append(s.open, quote)
	}
}

// scan follows sh over the first byte of rest.
func (s *Shell) scan(rest string) {
	c, before, inside := rest[0], s.last, s.inside()
	s.last = c
	switch {
	case inside == '\'', inside == '#':
		if inside == '\'' && c == '\'' || inside == '#' && c == '\n' {
			s.toggle(inside)
		}
	case before == '\\':
		s.last, s.lost = 'a', strings.HasPrefix(rest, "\n#")
	case c == '`', strings.HasPrefix(rest, "$(("), strings.HasPrefix(rest, "$["),
		strings.HasPrefix(rest, "${") && !plainParameter.MatchString(rest):
		s.lost = true
	case c == '"':
		s.toggle(c)
	case c == '(' && (before == '$' || inside != '"'):
		s.open = append(s.open, c)
	case inside == '"':
	case strings.HasPrefix(rest, "<<"), strings.HasPrefix(rest, "$'"), inside == '(' && strings.HasPrefix(rest, "case"):
		s.lost = true
	case c == '\'', c == '#' && strings.IndexByte("\x00 \t\n;&|(", before) >= 0:
		s.toggle(c)
	case c == ')' && inside == '(':
		s.toggle('(')
	}
}

// Value adds the value of the named substitution, quoted for the place that it falls in.
func (s *Shell) Value(name, value string) error {
	quote := s.quote
	if s.Windows {
		quote = s.quoteForWindows
	}
	quoted, ok := quote(value)
	if !ok {
		return fmt.Errorf("${%s} has characters that cannot be quoted safely at this point of the command "+
			"(after a here-document, backticks or the like); pass it in env, or write the command as a list", name)
	}
	s.out.WriteString(quoted)
	if quoted != "" {
		s.last = 'a'
	}
	return nil
}

func (s *Shell) quote(value string) (string, bool) {
	switch inside := s.inside(); {
	case harmless.MatchString(value):
		return value, true
	case s.lost, inside != '\'' && (s.last == '\\' || s.last == '$'):
		return "", value == ""
	case inside == '#':
		return "", true
	case inside == '"':
		return inDoubleQuotes.Replace(value), true
	case inside == '\'':
		return strings.ReplaceAll(value, `'`, `'\''`), true
	}
	return "'" + strings.ReplaceAll(value, `'`, `'\''`) + "'", true
}

func (s *Shell) quoteForWindows(value string) (string, bool) {
	switch {
	case harmlessWindows.MatchString(value):
		return value, true
	case s.last == '^', strings.ContainsAny(value, "\"%!\r\n"):
		return "", false
	case s.inside() == '"':
		return value, true
	}
	return `"` + value + `"`, true
}
