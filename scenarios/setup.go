package scenarios

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"time"
)

// SetupStep is a request or a command that runs once the services are ready.
type SetupStep struct {
	HTTP    `yaml:",inline"`
	Command *Command           `yaml:"command" doc:"A command to run in place of a request."`
	Timeout time.Duration      `yaml:"timeout" chaos:"positive" doc:"How long the step may take. The default is 30s."`
	Capture map[string]Capture `yaml:"capture" doc:"Values to take from the answer or the output, by their NAME in ${var.NAME}."`
	// Dir is absolute once loaded, and never empty with a Command.
	Dir string `yaml:"dir" chaos:"path" doc:"The command's working directory. The default is the file's folder."`
}

// validate requires a request or a command, and only the keys that it uses.
func (s SetupStep) validate() error {
	switch {
	case count(s.Request != nil, s.Command != nil) != 1:
		return errors.New("a setup step needs exactly one of request and command")
	case s.Command != nil && (len(s.Headers) > 0 || s.Body != "" || s.JSON != nil):
		return errors.New("headers, body and json go only with request")
	case s.Command != nil && s.Form != nil:
		return errors.New("form goes only with request")
	case s.Command == nil && s.Dir != "":
		return errors.New("dir goes only with command")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Capture)) {
		if c := s.Capture[name]; s.Command != nil && (c.Header != "" || c.Cookie != "") {
			return fmt.Errorf("capture: %s reads a header or cookie, and a command has only output; use json or regexp", name)
		}
	}
	return s.check()
}

// Capture takes a value from a step's answer or output. With no field set it takes the whole text, trimmed.
type Capture struct {
	JSON   string `yaml:"json" chaos:"short" doc:"A dotted path into JSON, such as token or $.data.items.0.id."`
	Header string `yaml:"header" doc:"The name of a response header."`
	Cookie string `yaml:"cookie" doc:"The name of a cookie that the response sets."`
	Regexp string `yaml:"regexp" doc:"A regular expression; its first group is taken, or else the whole match. Beside another key, it reads what that one takes."`
	Input  string `yaml:"input" doc:"The name of an input of an HTML form, such as a hidden token."`
}

// validate allows one source.
func (c Capture) validate() error {
	if count(c.JSON != "", c.Header != "", c.Cookie != "", c.Input != "") > 1 {
		return errors.New("give only one of json, header, cookie and input")
	}
	if _, err := regexp.Compile(c.Regexp); err != nil {
		return fmt.Errorf("regexp: %w", err)
	}
	return nil
}
