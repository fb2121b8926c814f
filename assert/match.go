package assert

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
)

// Match selects calls. Every field that is set must match, and * stands for any text, slashes included.
type Match struct {
	Method  string            `yaml:"method" doc:"The HTTP method, in any case."`
	Host    string            `yaml:"host" doc:"The host that was asked for, with or without its port; * matches any text."`
	Path    string            `yaml:"path" doc:"The path; * matches any text. The query is compared only if the pattern has one."`
	Headers map[string]string `yaml:"headers" doc:"Headers that the call must carry; * in a value matches any text."`

	Query       string `yaml:"query" doc:"The shape of an SQL statement, in any case and with any white space; * matches any text, and must stand for values."`
	Transaction string `yaml:"transaction" doc:"Like query, for an earlier statement of the open transaction."`
	Command     string `yaml:"command" doc:"A Redis command, in any case; * matches any text."`
	Key         string `yaml:"key" doc:"The first key that the Redis command names; * matches any text, and must stand for ids."`
}

// Validate refuses patterns that no call could match.
func (m Match) Validate() error {
	if m.Method == "" && m.Host == "" && m.Path == "" && len(m.Headers) == 0 && !m.readsStatements() {
		return errors.New("give a method, host, path or headers to match; on a database, a query, transaction, command or key")
	}
	if m.Path != "" && m.Path[0] != '/' && m.Path[0] != '*' {
		return fmt.Errorf("path %q must start with / or *", m.Path)
	}
	return nil
}

// String describes m, as in "POST /pay". Header values are left out because they may be credentials.
func (m Match) String() string {
	words := strings.Fields(strings.ToUpper(m.Method+m.Command) + " " + m.Host + m.Path + m.Query + m.Key)
	if m.Transaction != "" {
		words = append(append(words, "after"), strings.Fields(m.Transaction)...)
	}
	for _, name := range slices.Sorted(maps.Keys(m.Headers)) {
		words = append(words, "["+name+"]")
	}
	return strings.Join(words, " ")
}

func (m *Match) matches(head *history.Head) bool {
	for name, pattern := range m.Headers {
		if !slices.ContainsFunc(head.Header.Values(name), globFor(pattern)) {
			return false
		}
	}
	return (m.Method == "" || globFor(strings.ToUpper(m.Method))(strings.ToUpper(head.Method))) &&
		(m.Host == "" || m.matchesHost(head.Host)) &&
		(m.Path == "" || m.matchesPath(head.Path)) && m.matchesStatement(head.Statement)
}

func (m *Match) matchesHost(host string) bool {
	bare := (&url.URL{Host: host}).Hostname()
	return slices.ContainsFunc([]string{strings.ToLower(host), strings.ToLower(bare)}, globFor(strings.ToLower(m.Host)))
}

func (m *Match) matchesPath(path string) bool {
	if !strings.Contains(m.Path, "?") {
		path, _, _ = strings.Cut(path, "?")
	}
	decoded, err := url.PathUnescape(path)
	return globFor(m.Path)(path) || err == nil && globFor(m.Path)(decoded)
}

func (m *Match) filter() facts.Filter {
	if m == nil {
		return facts.Filter{}
	}
	filter := facts.Filter{Key: fmt.Sprintf("%q", *m), Call: m.matches}
	if m.Transaction != "" {
		filter.Earlier = func(head *history.Head) bool { return matchesSQL(m.Transaction, head.Asked()) }
	}
	return filter
}

func (m *Match) readsStatements() bool { return m.Query+m.Transaction+m.Command+m.Key != "" }

func (m *Match) matchesStatement(s *history.Statement) bool {
	if s == nil {
		return !m.readsStatements()
	}
	return (m.Command == "" || globFor(strings.ToUpper(m.Command))(s.Command)) &&
		(m.Key == "" || s.Key != "" && globFor(m.Key)(s.Key)) &&
		(m.Query == "" || matchesSQL(m.Query, s.Shape))
}

// matchesSQL ignores case, runs of white space and a final semicolon.
func matchesSQL(pattern, statement string) bool {
	fold := func(text string) string {
		return strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(text)), " "), "; ")
	}
	return globFor(fold(pattern))(fold(statement))
}

// globFor differs from path.Match in that * crosses slashes and nothing else is special.
func globFor(pattern string) func(string) bool {
	parts := strings.Split(pattern, "*")
	return func(text string) bool {
		if len(parts) == 1 {
			return text == pattern
		}
		text, ok := strings.CutPrefix(text, parts[0])
		for _, part := range parts[1 : len(parts)-1] {
			if ok {
				_, text, ok = strings.Cut(text, part)
			}
		}
		return ok && strings.HasSuffix(text, parts[len(parts)-1])
	}
}
