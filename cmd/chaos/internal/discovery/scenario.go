package discovery

import (
	"bytes"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/cmd/chaos/internal/importer"
	"github.com/chaos/chaos/scenarios"
)

type document struct {
	Services map[string]service `yaml:"services"`
	Proxies  map[string]proxy   `yaml:"proxies,omitempty"`
	Target   string             `yaml:"target,omitempty"`
}

type service struct {
	Command      []string `yaml:"command,flow"`
	Dir          string   `yaml:"dir,omitempty"`
	Daemon       bool     `yaml:"daemon,omitempty"`
	Intercept    bool     `yaml:"intercept"`
	RefusePublic bool     `yaml:"refuse_public"`
	Ready        string   `yaml:"ready,omitempty"`
	ReadyTimeout string   `yaml:"ready_timeout,omitempty"`
}

// Setup is the text of a scenario without phases, that is to be saved at path.
func (s *Service) Setup(path string) (string, error) {
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	app := service{Command: s.command, Daemon: s.found.Daemon, Intercept: true, RefusePublic: true, Ready: s.ready}
	if dir != s.dir {
		app.Dir = s.pathFrom(dir, s.dir)
	}
	if s.ready != "" {
		app.ReadyTimeout = strings.TrimSuffix(startLimit.String(), "0s")
	}
	d := document{Services: map[string]service{"app": app}, Proxies: map[string]proxy{}, Target: s.Target}
	for _, p := range s.proxies(dir) {
		d.Proxies[p.name] = p
	}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := encoder.Encode(d); err != nil {
		return "", err
	}
	if s.Traffic != nil {
		text.WriteString(s.Traffic.YAML)
	}
	return text.String(), nil
}

// Load gives [Service.Setup] as if it were read from path.
func (s *Service) Load(path string) (*scenarios.File, error) {
	text, err := s.Setup(path)
	if err != nil {
		return nil, err
	}
	return scenarios.Parse(path, []byte(text), scenarios.Options{})
}

// pathFrom names what is inside the service's folder relative to dir, so that the scenario works in another checkout.
func (s *Service) pathFrom(dir, path string) string {
	if inside, err := filepath.Rel(s.dir, path); err == nil && filepath.IsLocal(inside) {
		path, _ = filepath.Rel(dir, path) // both are absolute
	}
	return importer.Literal(path)
}
