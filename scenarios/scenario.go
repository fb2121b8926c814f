// Package scenarios reads scenario files. [Load] checks a file and [File.Resolve] turns it into a [Scenario]
// once the values of a run, such as its ports, are known.
//
// The types here are the file format: their tags give the keys, the rules and the JSON Schema.
package scenarios

import (
	"slices"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/audit"
)

// Scenario is a file with its substitutions made and its defaults filled in.
type Scenario struct {
	Version  int                `yaml:"version" doc:"The version of the file format, which is 1."`
	Name     string             `yaml:"name" doc:"What the scenario proves. The default is the file's name."`
	Seed     *int64             `yaml:"seed" chaos:"signed" doc:"Fixes every random choice. By default one is drawn and printed."`
	Vars     map[string]string  `yaml:"vars" doc:"Values for ${var.NAME}; --var NAME=VALUE overrides them."`
	Services []Service          `yaml:"services" chaos:"named" doc:"Processes to start in this order, and to stop afterwards."`
	Proxies  []Proxy            `yaml:"proxies" chaos:"named" doc:"Fault proxies, each in front of a dependency or of the target."`
	Target   string             `yaml:"target" doc:"The URL that paths in traffic and setup start from."`
	Traffic  []Traffic          `yaml:"traffic" chaos:"named" doc:"Sources of requests, which run through all phases."`
	Alerts   Alerts             `yaml:"alerts" doc:"Where the alert receiver listens, and which servers to read."`
	Setup    []SetupStep        `yaml:"setup" doc:"Requests or commands to run once, when the services are ready."`
	Warmup   time.Duration      `yaml:"warmup" doc:"Send traffic that is not judged for this long before the first phase."`
	AbortIf  []Guard            `yaml:"abort_if" doc:"Guards that end the run early and clear every fault."`
	Accept   []audit.Acceptance `yaml:"accept" doc:"Findings of chaos audit that are known, and do not fail it."`
	// Phases begin with a baseline: the loader adds one where the file has none.
	Phases []Phase `yaml:"phases" doc:"The stretches of the run, in order."`
	// Dir is the absolute folder of the file.
	Dir string `yaml:"-"`

	secrets []string
}

// Secrets lists the values that must reach no log or report, longest first: credential headers, passwords in
// URLs, and whatever stands under a name such as token, password or API_KEY.
func (s *Scenario) Secrets() []string { return slices.Clone(s.secrets) }

// Expectations lists the checks of all phases, in order.
func (s *Scenario) Expectations() []assert.Expectation {
	var all []assert.Expectation
	for _, phase := range s.Phases {
		all = append(all, phase.Expect...)
	}
	return all
}

// Command is a string for the shell, or a list that is run directly. Exactly one field is set.
type Command struct {
	Shell string
	Args  []string
}

// count is the number of conditions that hold.
func count(conditions ...bool) int {
	return len(slices.DeleteFunc(conditions, func(holds bool) bool { return !holds }))
}
