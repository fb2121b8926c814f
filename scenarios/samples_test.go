package scenarios_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/scenarios"
)

const fixture = "testdata/version1.yaml"

func compileSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	data, err := scenarios.Schema()
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("schema.json")
}

// asJSON reads YAML as an editor would, without the loader.
func asJSON(t *testing.T, text string) any {
	t.Helper()
	var value any
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	data, err := json.Marshal(value)
	if err == nil {
		value, err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// filesBelow lists the files with one of the extensions, from the root of the repository.
func filesBelow(t *testing.T, folder string, extensions ...string) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir(filepath.Join("..", folder), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if slices.Contains(extensions, filepath.Ext(path)) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

var (
	scenarioKey = regexp.MustCompile(`(?m)^(phases|proxies|extends):`)
	unsetValue  = regexp.MustCompile(`\$\{((?:env|var)\.\w+)\} is not (?:set|defined)`)
)

// parseSample gives a value to whatever a sample expects from its user.
func parseSample(path, text string) error {
	values := map[string]string{}
	for {
		_, err := scenarios.Parse(path, []byte(text), scenarios.Options{Values: values})
		unset := unsetValue.FindStringSubmatch(fmt.Sprint(err))
		if unset == nil || values[unset[1]] != "" {
			return err
		}
		values[unset[1]] = "8080"
		if regexp.MustCompile(`(?i)url|target|prometheus$|alertmanager$`).MatchString(unset[1]) {
			values[unset[1]] = fmt.Sprintf("http://127.0.0.1:%d", 8080+len(values))
		}
	}
}

func TestEveryExampleLoadsAndFitsTheSchema(t *testing.T) {
	schema, found := compileSchema(t), 0
	for _, path := range slices.Concat(filesBelow(t, "examples", ".yaml"), filesBelow(t, "cmd/chaos/internal", ".yaml"), []string{fixture}) {
		if text := readFile(t, path); scenarioKey.MatchString(text) {
			found++
			t.Run(path, func(t *testing.T) {
				if err := parseSample(path, text); err != nil {
					t.Error(err)
				}
				if err := schema.Validate(asJSON(t, text)); err != nil {
					t.Error(err)
				}
			})
		}
	}
	if found < 10 {
		t.Errorf("found only %d scenarios", found)
	}
}

func TestSchemaRefuses(t *testing.T) {
	schema := compileSchema(t)
	for _, text := range []string{
		"phase: []", "phases: [{name: a}]", "phases: [{for: 5}]", "services: [a]", "services: {a: {comand: b}}",
		"phases: [{for: 1s, faults: [{drop: rest}]}]", "phases: [{for: 1s, faults: [{hang: true, first: 0}]}]",
		"phases: [{for: 1s, expect: [{timeout_fire: {}}]}]", "phases: [{for: 1s, expect: [{recovers: {}, responses: {}}]}]",
	} {
		if schema.Validate(asJSON(t, text)) == nil {
			t.Errorf("the schema accepts %s", text)
		}
	}
}

// keysIn lists the keys that a schema knows, as paths, and fails if one has no description.
func keysIn(t *testing.T, schema *jsonschema.Schema, path string, keys map[string]bool) {
	for key, property := range schema.Properties {
		if property.Description == "" && !strings.HasSuffix(path, ".expect") {
			t.Errorf("%s.%s has no description", path, key)
		}
		keys[path+"."+key] = true
		keysIn(t, property, path+"."+key, keys)
	}
	for _, form := range schema.AnyOf {
		keysIn(t, form, path, keys)
	}
	for _, inner := range []any{schema.Ref, schema.Items, schema.AdditionalProperties} {
		if inner, ok := inner.(*jsonschema.Schema); ok && inner != nil {
			keysIn(t, inner, path, keys)
		}
	}
}

// strikeOut removes the keys that a value uses. A key that the schema does not know is a name, and adds no step.
func strikeOut(value any, path string, known, left map[string]bool) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			strikeOut(item, path, known, left)
		}
	case map[string]any:
		for key, inner := range value {
			if next := path + "." + key; known[next] {
				delete(left, next)
				strikeOut(inner, next, known, left)
			} else if path != "" {
				strikeOut(inner, path, known, left)
			}
		}
	}
}

var matchKey = regexp.MustCompile(`\.(match|scope)\.\w+$`)

// The fixtures stay as they were released, so a new key goes into a new file in testdata.
func TestFixturesUseEveryKey(t *testing.T) {
	known := map[string]bool{}
	keysIn(t, compileSchema(t), "", known)
	left := maps.Clone(known)
	fixtures, _ := filepath.Glob("testdata/[^_]*.yaml")
	for _, path := range fixtures {
		if _, err := scenarios.Load(path, scenarios.Options{}); err != nil {
			t.Error(err)
		}
		strikeOut(asJSON(t, readFile(t, path)), "", known, left)
	}
	// A match is the same wherever it stands, so one use of each of its keys will do.
	maps.DeleteFunc(left, func(path string, _ bool) bool {
		return matchKey.MatchString(path) && !strings.HasPrefix(path, ".phases.faults.")
	})
	if len(left) > 0 || len(known) < 200 {
		t.Errorf("of %d keys, use these in a file in testdata: %v", len(known), slices.Sorted(maps.Keys(left)))
	}
}

func TestReferenceNamesEveryKey(t *testing.T) {
	known, manual := map[string]bool{}, readFile(t, "../docs/scenarios.md")
	keysIn(t, compileSchema(t), "", known)
	elsewhere := regexp.MustCompile(`^\.phases\.(faults|expect)\.|^\.proxies\.\w+\.|\.kill_pod\.`)
	for path := range known {
		if key := path[strings.LastIndex(path, ".")+1:]; !elsewhere.MatchString(path) && !strings.Contains(manual, "`"+key+"`") {
			t.Errorf("docs/scenarios.md does not mention %s", path)
		}
	}
}
