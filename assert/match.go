package assert

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
)

// Match selects HTTP calls. Every field that is set must match, and * stands for any text, slashes included.
type Match struct {
	Method  string            `yaml:"method" doc:"The HTTP method, in any case."`
	Host    string            `yaml:"host" doc:"The host that was asked for, with or without its port; * matches any text."`
	Path    string            `yaml:"path" doc:"The path; * matches any text. The query is compared only if the pattern has one."`
	Headers map[string]string `yaml:"headers" doc:"Headers that the call must carry; * in a value matches any text."`
}

// Validate refuses patterns that no call could match.
func (m Match) Validate() error {
	if m.Method == "" && m.Host == "" && m.Path == "" && len(m.Headers) == 0 {
		return errors.New("give a method, host, path or headers to match")
	}
	if m.Path != "" && m.Path[0] != '/' && m.Path[0] != '*' {
		return fmt.Errorf("path %q must start with / or *", m.Path)
	}
	return nil
}

// String describes m, as in "POST /pay". Header values are left out because they may be credentials.
func (m Match) String() string {
	words := strings.Fields(strings.ToUpper(m.Method) + " " + m.Host + m.Path)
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
		(m.Path == "" || m.matchesPath(head.Path))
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
