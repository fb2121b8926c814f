package scenarios

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

// Service is a process that the runner starts and stops.
type Service struct {
	Name    string            `yaml:"-"`
	Command Command           `yaml:"command" chaos:"required" doc:"A string runs in the shell, a list directly."`
	Env     map[string]string `yaml:"env" doc:"Environment variables, added to those of chaos itself."`
	// EnvFile is already merged into Env once loaded.
	EnvFile []string `yaml:"env_file" chaos:"path" doc:"Files of NAME=value lines. Later ones win, and env wins over all."`
	User    string   `yaml:"user" doc:"The user to run it as, where chaos runs as root."`
	// Intercept covers the service's children too.
	Intercept    bool `yaml:"intercept" doc:"Lead its connections through the proxies with no change to its settings (Linux only)."`
	RefusePublic bool `yaml:"refuse_public" doc:"With intercept, refuse its connections to public addresses that no proxy stands for."`
	Daemon       bool `yaml:"daemon" doc:"The command may put the service in the background and exit (Linux only)."`
	// Dir is absolute and never empty once loaded.
	Dir          string            `yaml:"dir" chaos:"path" doc:"The working directory. The default is the file's folder."`
	Ready        Ready             `yaml:"ready" doc:"A URL or a command that tells when the service can take traffic."`
	ReadyTimeout time.Duration     `yaml:"ready_timeout" chaos:"positive" doc:"How long to wait for ready. The default is 30s."`
	Stop         *Command          `yaml:"stop" doc:"A command that stops the service, as for docker compose."`
	Files        map[string]string `yaml:"files" doc:"Files to write below ${run.dir} before it starts, by name: their text, or {from: PATH}."`
}

// validate refuses variables that no process could be given, and files outside the run's folder.
func (s Service) validate() error {
	var problems []error
	if s.RefusePublic && !s.Intercept {
		problems = append(problems, errors.New("refuse_public needs intercept: true"))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			problems = append(problems, fmt.Errorf("env: %q cannot name a variable; write NAME: value", name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		if !staysInside(name) {
			problems = append(problems, fmt.Errorf("files: %q is not a file below ${run.dir}; use a relative name such as conf/app.yml", name))
		}
	}
	return errors.Join(problems...)
}

// staysInside is stricter than filepath.IsLocal, so that a file means the same on every system.
func staysInside(name string) bool {
	first, _, _ := strings.Cut(path.Clean(name), "/")
	return first != "" && first != "." && first != ".." && !strings.HasSuffix(name, "/") && !strings.ContainsAny(name, "\\:\x00")
}

// Ready tells when a service can take traffic. At most one field is set.
type Ready struct {
	URL     string   `yaml:"url" chaos:"short" doc:"An http:// or https:// URL that must answer, or a tcp:// one that must accept."`
	Command *Command `yaml:"command" doc:"A command that must exit 0."`
}

// validate requires one way to tell.
func (r Ready) validate() error {
	if count(r.URL != "", r.Command != nil) != 1 {
		return errors.New("ready is a URL, or {command: ...}")
	}
	return checkURL("ready", r.URL, "http", "https", "tcp")
}
