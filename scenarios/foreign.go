package scenarios

import (
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

// foreignFormats are the files of other tools, by top-level keys that are all there in one and never in a scenario.
var foreignFormats = []struct {
	keys    []string
	message string
}{
	{[]string{"steady-state-hypothesis"}, chaosToolkit},
	{[]string{"method", "title"}, chaosToolkit},
	{[]string{"method", "rollbacks"}, chaosToolkit},
	{[]string{"kind", "apiVersion"}, "this is a Kubernetes manifest, not a scenario; chaos init writes one to start from"},
}

const chaosToolkit = "this is a Chaos Toolkit experiment. That tool's command is also called chaos, but this is another program: " +
	"run the file with Chaos Toolkit, or start a scenario with chaos init"

// isScenario refuses what is plainly something else with one message, rather than one for each key.
func isScenario(root *tree.Node, problems *tree.Problems) bool {
	if root.Kind != tree.Map {
		problems.Add(root.Pos, "a scenario is a mapping with keys such as proxies, traffic and phases, and this is not one")
		return false
	}
	for _, format := range foreignFormats {
		found := root.Get(format.keys[0])
		if found != nil && root.Get(format.keys[len(format.keys)-1]) != nil {
			problems.Add(found.KeyPos, "%s", format.message)
			return false
		}
	}
	return true
}

var (
	// keyLine matches a line that begins with a key, or with the dash of a list. Its first group is the indentation.
	keyLine = regexp.MustCompile(`(?m)^([ \t]*)(- +)?["']?([\w.$/-]+)["']? *:(?:\s|$)`)
	// signatureKeys stand at the top of formats whose other keys could be anything.
	signatureKeys = []string{"openapi", "swagger", "asyncapi", "apiVersion", "lockfileVersion", "steady-state-hypothesis"}
	// tellingKeys betray a scenario at any depth, so that one which is badly indented is still taken for one.
	tellingKeys = []string{"phases", "proxies", "traffic", "faults", "abort_if"}
	composeKeys = []string{"image", "build", "environment", "ports", "volumes"}
)

// IsForeign reports whether a file is plainly meant for another tool. It is false in any doubt, since a broken scenario
// must not be passed over. It goes by lines, because templates and very large files cannot be loaded.
func IsForeign(path string) bool {
	data, _ := readFile(path) // What cannot be read is the loader's to report.
	text, _ := tree.Decode(data)
	var top, inner []string
	for _, line := range keyLine.FindAllStringSubmatch(text, -1) {
		if line[1]+line[2] == "" {
			top = append(top, line[3])
		} else {
			inner = append(inner, line[3])
		}
	}
	switch {
	case hasAny(top, signatureKeys):
		return true
	case hasAny(inner, tellingKeys), slices.ContainsFunc(top, resembles(append(slices.Clone(tellingKeys), extendsKey))):
		return false
	case top == nil:
		return inner != nil
	case slices.Contains(top, "services") && hasAny(inner, composeKeys):
		return true
	}
	couldBeOurs := resembles(topLevelKeys())
	return slices.ContainsFunc(top, func(key string) bool { return !couldBeOurs(key) && !strings.HasPrefix(key, extensionPrefix) })
}

func hasAny(keys, wanted []string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(wanted, key) })
}

// resembles returns a test for these keys and for slips of them.
func resembles(known []string) func(string) bool {
	return func(key string) bool { return tree.Closest(key, known) != "" }
}

func topLevelKeys() (keys []string) {
	for field := range reflect.TypeFor[Scenario]().Fields() {
		keys = append(keys, field.Tag.Get("yaml"))
	}
	return keys
}
