package faultproxy

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// Match selects calls. Every field that is set must match, and * stands for any text, slashes included.
type Match struct {
	Method  string            `yaml:"method" doc:"The HTTP method, in any case."`
	Host    string            `yaml:"host" doc:"The host that was asked for, with or without its port; * matches any text."`
	Path    string            `yaml:"path" doc:"The path; * matches any text. The query is compared only if the pattern has one."`
	Headers map[string]string `yaml:"headers" doc:"Headers that the call must carry; * in a value matches any text."`

	Query       string `yaml:"query" doc:"An SQL statement, in any case and with any white space; * matches any text."`
	Transaction string `yaml:"transaction" doc:"Like query, for an earlier statement of the open transaction."`
	Command     string `yaml:"command" doc:"A Redis command, in any case; * matches any text."`
	Key         string `yaml:"key" doc:"A key that the Redis command names; * matches any text."`
}

// keys lists those that are set.
func (m *Match) keys() []string {
	if m == nil {
		return nil
	}
	var keys []string
	for field, value := range reflect.ValueOf(*m).Fields() {
		if value.Len() > 0 {
			keys = append(keys, field.Tag.Get("yaml"))
		}
	}
	return keys
}

// Validate refuses patterns that no call could match.
func (m Match) Validate() error {
	if len(m.keys()) == 0 {
		return errors.New("give a method, host, path or headers to match; on a database, a query, transaction, command or key")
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
	return (m.Path == "" || m.matchesPath(call.Path)) && m.matchesStatement(call.Statement)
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
	words := strings.Fields(strings.ToUpper(m.Method+m.Command) + " " + m.Host + m.Path + m.Query + m.Key)
	if m.Transaction != "" {
		words = append(append(words, "after"), strings.Fields(m.Transaction)...)
	}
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
		literal, pattern, starred = strings.Cut(pattern, "*")
		if !starred {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
	}
	return false
}
