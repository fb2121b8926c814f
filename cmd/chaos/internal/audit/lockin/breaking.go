package lockin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/cmd/chaos/internal/audit"
)

// AddScenarios gives each breaking point of the report a scenario that repeats it from the working directory.
func (s Source) AddScenarios(r audit.Report) {
	for _, d := range r.Dependencies {
		for _, u := range d.Uses {
			for i, point := range u.BreakingPoints {
				if point.Broke != "" {
					u.BreakingPoints[i].Scenario = s.render(s.breaking(s.subject(d, u), point, r.Seed), ".")
				}
			}
		}
	}
}

func (s Source) breaking(sub subject, point audit.BreakingPoint, seed int64) scenario {
	p := phase{name: "breaking point", length: point.Phase.D(), checks: []check{{text: s.searchCheck(sub)}}}
	if latency, err := time.ParseDuration(point.Broke); err == nil {
		// Requests still in flight as the phase ends are not judged.
		p.fault, p.length = mapping(sub.proxy, entry("latency", latency)), seconds(p.length+2*latency)
	} else {
		p.fault = sub.fault(audit.Outage(sub.dependency.TCP), entry("probability", point.Broke))
		if r, tried := sub.Reaction(audit.Outage(sub.dependency.TCP)); tried {
			p.length += (r.Wait.D() + 50*time.Millisecond).Round(100 * time.Millisecond)
		}
	}
	name := fmt.Sprintf("%s breaks at %s %s of %s", sub.Traffic, point.Broke, point.Kind, sub.dependency.Name)
	return scenario{name: name, comment: name + ". Save this in the working directory to see it fail.", seed: &seed, phases: []phase{sub.healthy(), p}}
}

// searchCheck is the check that the search broke, as it was written.
func (s Source) searchCheck(sub subject) string {
	type expectation struct{ Responses yaml.Node }
	var file struct {
		Phases list[struct{ Expect list[expectation] }]
	}
	_ = yaml.Unmarshal(s.File.Source(), &file) // The loader has read it.
	_, nth := audit.SearchCheck(s.Scenario.Expectations(), sub.Traffic)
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
					entries = append(entries, entry(key, flow(&value)))
				}
			}
			slices.Sort(entries)
			return entry("responses", mapping(append([]string{sub.answers}, entries...)...))
		}
	}
	return entry("responses", mapping(sub.answers, "success_rate: 100%", entry("p99", audit.DefaultP99)))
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

// flow writes a value on one line, without its aliases, whose anchors are in another file.
func flow(node *yaml.Node) string {
	var parts []string
	for _, child := range node.Content {
		parts = append(parts, flow(child))
	}
	switch {
	case node.Kind == yaml.AliasNode:
		return flow(node.Alias)
	case node.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, ", ") + "]"
	case node.Kind == yaml.MappingNode:
		var entries []string
		for pair := range slices.Chunk(parts, 2) {
			entries = append(entries, entry(pair[0], pair[1]))
		}
		return mapping(entries...)
	case node.Style == 0 && !strings.ContainsAny(node.Value, "{}[],?:\n"):
		return node.Value
	}
	return strconv.Quote(node.Value)
}
