package scenarios

import (
	"errors"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/faultproxy"
)

// Phase is a stretch of the run with its faults, actions and checks.
type Phase struct {
	Name string        `yaml:"name" doc:"A unique name. The default is phase N."`
	For  time.Duration `yaml:"for" chaos:"required,positive" doc:"How long the phase lasts."`
	// Rate is 0 where the traffic keeps its own.
	Rate Rate `yaml:"rate" doc:"The rate of every paced traffic but browsers, in this phase."`
	// OnlyStep is "" or a step of a journey, such as "buy.checkout".
	OnlyStep string `yaml:"only_step" chaos:"ref=traffic" doc:"Send only this step of its journey, for visitors that took the earlier steps before any fault."`
	// Until is "" or "pass".
	Until   string               `yaml:"until" chaos:"only=pass" doc:"With pass, the phase ends as soon as its checks are settled."`
	Faults  []Fault              `yaml:"faults" doc:"Faults that last for the phase."`
	Actions []Action             `yaml:"actions" doc:"Things to do at the start of the phase."`
	Expect  []assert.Expectation `yaml:"expect" doc:"The checks of this phase."`
	// Baseline marks the leading phases without faults or actions.
	Baseline bool `yaml:"-"`
}

// validate refuses to wait for checks that are not there.
func (p Phase) validate() error {
	if p.Until != "" && len(p.Expect) == 0 {
		return errors.New("until: pass waits for the phase's checks, and it has none; add expect or remove until")
	}
	return nil
}

// Fault is a fault on one proxy.
type Fault struct {
	Proxy            string `yaml:"proxy" chaos:"required,ref=proxy" doc:"The proxy to fault; it may be left out where there is only one."`
	faultproxy.Fault `yaml:",inline"`
	Optional         bool `yaml:"optional" doc:"The fault may hit nothing without making the run inconclusive."`
}

// Action is done at the start of a phase. Exactly one field is set, apart from Undo and Dir, which go with Run.
type Action struct {
	Kill    string   `yaml:"kill" chaos:"ref=service" doc:"Kill this service at once."`
	Stop    string   `yaml:"stop" chaos:"ref=service" doc:"Stop this service gracefully."`
	Start   string   `yaml:"start" chaos:"ref=service" doc:"Start this service again."`
	Restart string   `yaml:"restart" chaos:"ref=service" doc:"Stop this service and start it."`
	Pause   string   `yaml:"pause" chaos:"ref=service" doc:"Freeze this service until the phase ends."`
	Run     *Command `yaml:"run" doc:"A command to run."`
	Undo    *Command `yaml:"undo" doc:"A command that reverses run at the end of the phase, however the run ends."`
	KillPod *KillPod `yaml:"kill_pod" doc:"Delete Kubernetes pods."`
	// Dir is absolute once loaded, and never empty with Run.
	Dir string `yaml:"dir" chaos:"path" doc:"The working directory of run and undo. The default is the file's folder."`
}

// validate requires one thing to do.
func (a Action) validate() error {
	if count(a.Kill != "", a.Stop != "", a.Start != "", a.Restart != "", a.Pause != "", a.Run != nil, a.KillPod != nil) != 1 {
		return errors.New("an action is exactly one of kill, stop, start, restart, pause, run and kill_pod; begin each with its own dash")
	}
	if a.Run == nil && (a.Undo != nil || a.Dir != "") {
		return errors.New("undo and dir go only with run")
	}
	return nil
}

// KillPod deletes pods.
type KillPod struct {
	Cluster  `yaml:",inline"`
	Count    int `yaml:"count" chaos:"positive" doc:"How many to delete. The default is 1."`
	MinReady int `yaml:"min_ready" doc:"Refuse if fewer ready pods than this would be left."`
}
