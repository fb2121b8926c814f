package faultproxy

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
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
	if m.Host != "" {
		if _, err := parseHostPattern(m.Host); err != nil {
			return err
		}
	}
	return validateHeaders(m.Headers)
}

// Matches reports whether m selects the call. A nil Match selects every call.
func (m *Match) Matches(call *Call) bool {
	if m == nil {
		return true
	}
	if m.Method != "" && !glob(strings.ToUpper(m.Method), strings.ToUpper(call.Method)) {
		return false
	}
	if m.Host != "" {
		if pattern, err := parseHostPattern(m.Host); err != nil || !pattern.matches(call.Host) {
			return false
		}
	}
	for name, pattern := range m.Headers {
		if !slices.ContainsFunc(call.Header.Values(name), func(value string) bool { return glob(pattern, value) }) {
			return false
		}
	}
	return m.Path == "" || m.matchesPath(call.Path)
}

func (m *Match) matchesPath(path string) bool {
	if !strings.Contains(m.Path, "?") {
		path, _, _ = strings.Cut(path, "?")
	}
	if glob(m.Path, path) {
		return true
	}
	decoded, err := url.PathUnescape(path)
	return err == nil && glob(m.Path, decoded)
}

// String describes m, as in "POST /pay".
func (m Match) String() string {
	words := strings.Fields(strings.ToUpper(m.Method) + " " + m.Host + m.Path)
	// Header values are left out because they may be credentials.
	for _, name := range slices.Sorted(maps.Keys(m.Headers)) {
		words = append(words, "["+name+"]")
	}
	return strings.Join(words, " ")
}

// glob differs from path.Match in that * crosses slashes and nothing else is special.
func glob(pattern, text string) bool {
	literal, pattern, starred := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, literal)
	if !starred {
		return ok && text == ""
	}
	for ok {
		if literal, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
	}
	return false
}
