package compose

import (
	"bytes"
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"
)

type overrideFile struct {
	Name     string                      `yaml:"name"`
	Services map[string]*overrideService `yaml:"services"`
}

type overrideService struct {
	Environment map[string]string `yaml:"environment,omitempty"`
	ExtraHosts  []string          `yaml:"extra_hosts,omitempty"`
	Ports       replacedList      `yaml:"ports"`
}

// replacedList takes the place of the Compose file's list. Ports that it publishes could be in a proxy's way.
type replacedList []string

// MarshalYAML adds the tag that Compose knows.
func (l replacedList) MarshalYAML() (any, error) {
	var list yaml.Node
	err := list.Encode([]string(l))
	list.Tag = "!override"
	return &list, err
}

const overrideHeader = `# Routes the calls of %s through the proxies of chaos, which sets the CHAOS_*_PORT variables.
# The project has a name of its own, so that a test does not write to the volumes that you work with.
`

// Override returns the Compose file that goes on top of the user's.
func (r *Routing) Override() ([]byte, error) {
	target := &overrideService{
		Environment: r.environment, ExtraHosts: []string{Host + ":host-gateway"}, Ports: replacedList{published(r.Service, r.Port)},
	}
	file := overrideFile{Name: r.project.Name + "-chaos", Services: map[string]*overrideService{r.Service: target}}
	for _, route := range r.Routes {
		if file.Services[route.Service] == nil {
			file.Services[route.Service] = &overrideService{}
		}
		upstream := file.Services[route.Service]
		upstream.Ports = append(upstream.Ports, published(route.Name, route.Port))
		for _, name := range r.hostNames(route.Service) {
			if entry := name + ":host-gateway"; route.ByName && !slices.Contains(target.ExtraHosts, entry) {
				target.ExtraHosts = append(target.ExtraHosts, entry)
			}
		}
	}
	out := bytes.NewBufferString(fmt.Sprintf(overrideHeader, r.Service))
	encoder := yaml.NewEncoder(out)
	encoder.SetIndent(2)
	err := encoder.Encode(file)
	return out.Bytes(), err
}

func published(name string, port int) string {
	return fmt.Sprintf("127.0.0.1:%s:%d", required(PortVariable(name)), port)
}

// Services lists those that must be started.
func (r *Routing) Services() []string {
	names := []string{r.Service}
	for _, route := range r.Routes {
		if !slices.Contains(names, route.Service) {
			names = append(names, route.Service)
		}
	}
	return names
}
