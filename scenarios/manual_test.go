package scenarios_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/assert"
)

var yamlBlock = regexp.MustCompile("(?ms)^ *```yaml\r?\n(.*?)^ *```")

// TestEveryYAMLSampleInTheManual loads each ```yaml block as a scenario or a fragment of one. Other YAML is marked ```yml.
func TestEveryYAMLSampleInTheManual(t *testing.T) {
	schema := compileSchema(t)
	atRoot, _ := filepath.Glob("../*.md")
	for _, page := range slices.Concat(atRoot, filesBelow(t, "docs", ".md"), filesBelow(t, "examples", ".md")) {
		if filepath.Base(page) == "recipes.md" { // TestRecipesLoadAsTheyStand loads those, with the file that they extend.
			continue
		}
		text := readFile(t, page)
		for _, at := range yamlBlock.FindAllStringSubmatchIndex(text, -1) {
			t.Run(fmt.Sprintf("%s:%d", filepath.Base(page), 1+strings.Count(text[:at[0]], "\n")), func(t *testing.T) {
				sample := asScenario(t, text[at[2]:at[3]])
				if err := schema.Validate(asJSON(t, sample)); err != nil {
					t.Error(err)
				}
				if err := parseAmidWhatItNeeds(t, sample); err != nil {
					t.Error(err)
				}
			})
		}
	}
}

// asScenario wraps a fragment in the keys that lead to it.
func asScenario(t *testing.T, block string) string {
	value := asJSON(t, block)
	first, lead := value, ""
	if list, ok := value.([]any); ok && len(list) > 0 {
		first = list[0]
	}
	keys := []string{fmt.Sprint(first)}
	if mapping, ok := first.(map[string]any); ok {
		keys = slices.Collect(maps.Keys(mapping))
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(names, key) })
	}
	const inPhase = "phases:\n- for: 1h\n"
	switch _, isList := value.([]any); {
	case has("for"):
		lead = "phases:\n"
	case has("faults", "actions", "expect"):
		return inPhase + indent(block, 2)
	case !isList:
		return block
	case slices.ContainsFunc(assert.Catalog(), func(c assert.Check) bool { return has(assert.Name(c)) }):
		lead = inPhase + "  expect:\n"
	case has("kill", "stop", "start", "restart", "pause", "run", "kill_pod"):
		lead = inPhase + "  actions:\n"
	default:
		lead = inPhase + "  faults:\n"
	}
	return lead + indent(block, 4)
}

// indent moves a block so that its first line stands at a column.
func indent(block string, column int) string {
	margin := block[:len(block)-len(strings.TrimLeft(block, " "))]
	return regexp.MustCompile("(?m)^"+margin).ReplaceAllString(block, strings.Repeat(" ", column))
}

var (
	missingName   = regexp.MustCompile(`there is no (proxy|service|traffic) named "(.+?)"`)
	needsRawTCP   = regexp.MustCompile(`for tcp:// proxies.*\n.*proxy: (\w+)`)
	sectionOfKind = map[string]string{"proxy": "proxies", "service": "services", "traffic": "traffic"}
)

// parseAmidWhatItNeeds lets a sample extend a file that defines what it refers to. A sample that has both
// proxies and phases is whole, and gets no such help.
func parseAmidWhatItNeeds(t *testing.T, sample string) error {
	if top, _ := asJSON(t, sample).(map[string]any); top["proxies"] != nil && top["phases"] != nil && top["extends"] == nil {
		return parseSample("sample.yaml", sample)
	}
	sample = regexp.MustCompile(`(?m)^extends:.*$`).ReplaceAllString(sample, "")
	defined := map[string]map[string]any{"proxies": {}, "services": {}, "traffic": {"any": definition("traffic")}}
	for range 20 {
		base, err := yaml.Marshal(defined)
		if err != nil {
			return err
		}
		around := string(base) + "target: http://127.0.0.1:8080\nalerts: {prometheus: 'http://127.0.0.1:9090'}\n"
		basePath := filepath.Join(writeFiles(t, map[string]string{"base.yaml": around}), "base.yaml")
		err = parseSample("sample.yaml", sample+"\nextends: "+basePath)
		switch message := fmt.Sprint(err); {
		case missingName.MatchString(message):
			missing := missingName.FindStringSubmatch(message)
			defined[sectionOfKind[missing[1]]][missing[2]] = definition(missing[1])
		case strings.Contains(message, "needs a proxy, and the file defines none"):
			defined["proxies"]["only"] = definition("proxy")
		case needsRawTCP.MatchString(message):
			defined["proxies"][needsRawTCP.FindStringSubmatch(message)[1]] = map[string]string{"upstream": "tcp://127.0.0.1:5432"}
		default:
			return err
		}
	}
	return fmt.Errorf("no definitions make this load:\n%s", sample)
}

func definition(kind string) map[string]string {
	return map[string]map[string]string{
		"proxy":   {"upstream": "http://127.0.0.1:9000", "tls": "true"},
		"service": {"command": "./service"},
		"traffic": {"request": "GET /"},
	}[kind]
}
