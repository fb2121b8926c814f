package scenarios_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

// prelude defines what the cases refer to, in four lines.
const prelude = `services: {shop: {command: ./shop}}
proxies: {pay: {stub: 200}, db: {upstream: "tcp://127.0.0.1:5432"}}
target: http://127.0.0.1:8080
traffic: {home: {request: /}}
`

func parse(t *testing.T, text string, o scenarios.Options) *scenarios.File {
	t.Helper()
	f, err := scenarios.Parse("s.yaml", []byte(text), o)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func resolve(t *testing.T, f *scenarios.File, values map[string]string) *scenarios.Scenario {
	t.Helper()
	s, err := f.Resolve(values)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func load(t *testing.T, text string) *scenarios.Scenario {
	t.Helper()
	return resolve(t, parse(t, text, scenarios.Options{}), nil)
}

// problems returns the messages for a text, without the lines that they quote.
func problems(t *testing.T, text string) []string {
	t.Helper()
	_, err := scenarios.Parse("s.yaml", []byte(text), scenarios.Options{})
	if err == nil {
		t.Fatalf("this loaded:\n%.2000s", text)
	}
	var messages []string
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if message, ok := strings.CutPrefix(line, "s.yaml:"); ok {
			messages = append(messages, message)
		}
	}
	return messages
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
