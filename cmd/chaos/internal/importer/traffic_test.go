package importer

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

// loaded returns the requests as a run would read them, a line each. A variable stands as <NAME>.
func loaded(t *testing.T, traffic *Traffic) (lines []string) {
	t.Helper()
	values := map[string]string{}
	for _, name := range traffic.Env {
		values["env."+name] = "<" + name + ">"
	}
	file, err := scenarios.Parse("made.yaml", []byte("target: http://127.0.0.1:1\n"+traffic.YAML), scenarios.Options{Values: values})
	if err != nil {
		t.Fatalf("%v\n%s", err, traffic.YAML)
	}
	scenario, err := file.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, each := range scenario.Traffic {
		if each.Steps == nil {
			lines = append(lines, describe(each.HTTP, nil))
		}
		for _, step := range each.Steps {
			lines = append(lines, describe(step.HTTP, each.Headers))
		}
	}
	return lines
}

func describe(request scenarios.HTTP, shared map[string]string) string {
	headers := map[string]string{}
	maps.Copy(headers, shared)
	maps.Copy(headers, request.Headers)
	line := request.Request.String()
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		line += fmt.Sprintf(" [%s: %s]", name, headers[name])
	}
	form, _ := url.QueryUnescape(url.Values(request.Form).Encode())
	body := cmp.Or(request.Body, form, strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(request.JSON)))
	return strings.TrimSpace(line + " " + body)
}

func wantLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in\n%s", part, text)
		}
	}
}
