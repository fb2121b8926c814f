package starter

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/cmd/chaos/internal/compose"
	"github.com/chaos/chaos/cmd/chaos/internal/importer"
)

// Compose is how the scenario starts a service of a Docker Compose file.
type Compose struct {
	*compose.Routing
	// Up and Down are commands, and Env is their environment.
	Up, Down []string
	Env      map[string]string
	// Override is the text of the file that belongs at OverridePath.
	Override     []byte
	OverridePath string
}

// FromCompose plans for one service of these Compose files. The scenario is going to be at scenarioPath.
func FromCompose(ctx context.Context, files []string, service, scenarioPath string) (*Plan, error) {
	routing, err := compose.Read(ctx, files, service)
	if err != nil {
		return nil, err
	}
	c := &Compose{Routing: routing, OverridePath: strings.TrimSuffix(scenarioPath, filepath.Ext(scenarioPath)) + ".compose.yaml", Env: map[string]string{}}
	c.Override, err = routing.Override()
	if err != nil {
		return nil, err
	}
	command := []string{"docker", "compose"}
	for _, file := range append(slices.Clone(files), c.OverridePath) {
		relative, err := relativeTo(filepath.Dir(scenarioPath), file)
		if err != nil {
			return nil, err
		}
		command = append(command, "-f", relative)
	}
	c.Up, c.Down = slices.Concat(command, []string{"up"}, routing.Services()), append(command, "down")

	p := &Plan{Compose: c, Target: "http://" + c.publish(service), Request: "GET /"}
	for _, route := range routing.Routes {
		dependency := Dependency{Name: route.Name, Upstream: route.Scheme + "://" + c.publish(route.Name)}
		if route.ByName {
			dependency.Listen = ":" + strconv.Itoa(route.Port)
		}
		c.Env[route.ProxyVariable()] = "${proxy." + route.Name + ".port}"
		p.Dependencies = append(p.Dependencies, dependency)
	}
	return p, nil
}

// publish has the run choose the port on which Compose publishes something, and returns that address.
func (c *Compose) publish(name string) string {
	port := "${port." + strings.ReplaceAll(name, ".", "-") + "}"
	c.Env[compose.PortVariable(name)] = port
	return "127.0.0.1:" + port
}

func relativeTo(dir, path string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	relative, err := filepath.Rel(dir, path)
	return filepath.ToSlash(relative), err
}

// yamlFlowList writes texts as a list on one line.
func yamlFlowList(items []string) (string, error) {
	list := yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for _, item := range items {
		list.Content = append(list.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: importer.Literal(item)})
	}
	data, err := yaml.Marshal(&list)
	return strings.TrimSpace(string(data)), err
}

func (c *Compose) directions(scenarioPath string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Wrote %s, which routes these calls of %s through proxies:\n\n", c.OverridePath, c.Service)
	for _, route := range c.Routes {
		fmt.Fprintf(&out, "  %s:%d, as %s", route.Service, route.Port, route.Scheme)
		if route.ByName {
			fmt.Fprintf(&out, "; no variable holds its port, so the proxy needs port %d of this machine", route.Port)
		}
		out.WriteString("\n")
	}
	for _, note := range c.Notes {
		fmt.Fprintf(&out, "\n%s\n", note)
	}
	fmt.Fprintf(&out, `
Choose a request that makes those calls: see traffic in the scenario. Then:

  chaos audit %[1]s --bind 0.0.0.0    # to find out how it fails
  chaos run %[1]s --bind 0.0.0.0      # to check that it copes

That lets containers reach the proxies, and your network too while chaos runs. On Linux the
address of Docker's bridge is enough, usually 172.17.0.1. Docker Desktop needs no --bind.
`, shellWord(scenarioPath))
	return out.String()
}
