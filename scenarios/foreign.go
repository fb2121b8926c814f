package scenarios

import "github.com/chaos/chaos/scenarios/internal/tree"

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
