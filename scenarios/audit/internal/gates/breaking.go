package gates

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

func (s Source) breaking(sub subject, point audit.BreakingPoint, seed int64) Scenario {
	p := phase{name: "breaking point", length: point.Phase.D(), onlyStep: sub.step, faults: point.Injected, checks: []*check{{text: s.searchCheck(sub)}}}
	// Requests still in flight as the phase ends are not judged.
	if latency, err := time.ParseDuration(point.Broke); err == nil {
		p.length = seconds(p.length + 2*latency)
	} else {
		p.length += (sub.Outage().Wait.D() + 50*time.Millisecond).Round(100 * time.Millisecond)
	}
	name := fmt.Sprintf("%s breaks at %s %s of %s", sub.Traffic, point.Broke, point.Kind, sub.dependency.Name)
	return Scenario{name: name, comment: name + ". Save this in the working directory to see it fail.", seed: &seed, phases: []phase{sub.healthy(), p}}
}

// searchCheck is the check that the search broke, as it was written.
func (s Source) searchCheck(sub subject) string {
	type expectation struct{ Responses yaml.Node }
	var file struct {
		Phases list[struct{ Expect list[expectation] }]
	}
	_ = yaml.Unmarshal(s.File.Source(), &file) // The loader has read it.
	check, nth := audit.SearchCheck(s.Scenario.Expectations(), sub.Traffic)
	for _, phase := range file.Phases {
		for _, c := range phase.Expect {
			var settings map[string]yaml.Node
			if c.Responses.Kind == 0 || c.Responses.Decode(&settings) != nil {
				continue
			}
			if nth--; nth != -1 {
				continue
			}
			var entries []string
			for key, value := range settings {
				if key != "traffic" && key != "after" {
					entries = append(entries, flow.Entry(key, oneLineValue(&value)))
				}
			}
			slices.Sort(entries)
			return flow.Entry("responses", flow.Mapping(append([]string{sub.answers}, entries...)...))
		}
	}
	return flow.Entry("responses", flow.Mapping(sub.answers, "success_rate: 100%", flow.Entry("p99", check.P99)))
}

// list takes a single item without brackets, as scenario files do.
type list[T any] []T

func (l *list[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode {
		node = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{node}}
	}
	for _, child := range node.Content {
		var item T
		_ = child.Decode(&item) // The loader has checked it; what does not fit here is not a responses check.
		*l = append(*l, item)
	}
	return nil
}

// oneLineValue writes a value on one line, without its aliases, whose anchors are in another file.
func oneLineValue(node *yaml.Node) string {
	var parts []string
	for _, child := range node.Content {
		parts = append(parts, oneLineValue(child))
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return oneLineValue(node.Alias)
	case node.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, ", ") + "]"
	case node.Kind == yaml.MappingNode:
		var entries []string
		for pair := range slices.Chunk(parts, 2) {
			entries = append(entries, flow.Entry(pair[0], pair[1]))
		}
		return flow.Mapping(entries...)
	case node.Style == 0 && !strings.ContainsAny(node.Value, "{}[],?:\n"):
		return node.Value
	}
	return strconv.Quote(node.Value)
}
