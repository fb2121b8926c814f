package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

// Step is one request of a journey. What earlier steps capture is still in its texts, as "${var.NAME}". Where that
// stood unquoted in JSON, and so may become a number or a boolean, it is "${json.NAME}".
type Step struct {
	// Name is never empty once loaded.
	Name    string `yaml:"name" doc:"Lets a check pick this step, as JOURNEY.NAME. The default is its number."`
	HTTP    `yaml:",inline"`
	Capture map[string]Capture `yaml:"capture" doc:"Values to take from the answer for later steps, by their NAME in ${var.NAME}."`
	Timeout time.Duration      `yaml:"timeout" chaos:"positive" doc:"How long to wait for the answer. The default is the journey's timeout."`
}

// validate requires a request.
func (s Step) validate() error {
	if s.Request == nil {
		return errors.New("a step needs a request, such as request: POST /login")
	}
	return s.check()
}

func (t *Traffic) fillStepDefaults() {
	for i := range t.Steps {
		step := &t.Steps[i]
		step.Name, step.Timeout = cmp.Or(step.Name, strconv.Itoa(i+1)), cmp.Or(step.Timeout, t.Timeout)
	}
}

// trafficNames lists what a check may pick: each traffic, and each step of a journey.
func trafficNames(traffic *tree.Node) []string {
	names := traffic.Keys()
	for _, journey := range traffic.Entries() {
		for i, step := range journey.Get("steps").Items() {
			name := strconv.Itoa(i + 1)
			if given := step.Get("name"); given != nil {
				name = cmp.Or(given.Text, name)
			}
			names = append(names, journey.Key+"."+name)
		}
	}
	return names
}

func (c crossCheck) checkJourneys() {
	taken := c.root.Get("traffic").Keys()
	for journey, n := range withNodes(c.Traffic, c.root.Get("traffic").Entries()) {
		for step, n := range flawlessWithNodes(journey.Steps, n.Get("steps").Items()) {
			name := journey.Name + "." + step.Name
			if slices.Contains(taken, name) {
				c.Add(n.Near("name").Pos, "there is already a step or traffic named %q; rename one", name)
			}
			taken = append(taken, name)
			c.checkCaptureNames(n)
			for _, capture := range n.Get("capture").Entries() {
				if _, inSetup := c.expanded.capturedIn[capture.Key]; inSetup {
					c.Add(capture.KeyPos, "capture: %q is also captured in setup; rename one", capture.Key)
				}
			}
		}
	}
}

func (c crossCheck) checkOnlyStep(phase *Phase, n *tree.Node) {
	if n != nil && !n.Flawed && c.root.Get("traffic").Get(phase.OnlyStep) != nil {
		c.Add(n.Pos, "only_step: %s is no step; name one of a journey as JOURNEY.STEP", phase.OnlyStep)
	}
}

// stepCaptures maps each value in a journey's steps to the names that the steps before it capture.
func stepCaptures(traffic *tree.Node) map[*tree.Node][]string {
	captures := map[*tree.Node][]string{}
	for _, journey := range traffic.Entries() {
		var names []string
		for _, step := range journey.Get("steps").Items() {
			for _, key := range []string{"request", "headers", "body", "json", "form"} {
				for _, n := range step.Get(key).Walk() {
					captures[n] = names
				}
			}
			names = slices.Concat(names, step.Get("capture").Keys())
		}
	}
	return captures
}

// capturedByStep explains a var that only a journey has. It is nil if no journey has it.
func capturedByStep(traffic *tree.Node, name string) error {
	for _, journey := range traffic.Entries() {
		for i, step := range journey.Get("steps").Items() {
			if step.Get("capture").Get(name) != nil {
				return fmt.Errorf("${var.%s} is captured by step %d of %s, so only the requests of its later steps can use it", name, i+1, journey.Key)
			}
		}
	}
	return nil
}

const (
	capturedText = "${var."
	capturedJSON = "${json."
	// stepNeed is what a text needs if a step's capture is in it.
	stepNeed = "step"
)

// markUnquotedCapture keeps what JSON's own form would lose: that the capture is the whole of an unquoted value.
func markUnquotedCapture(n *tree.Node, v value, at place) {
	if n.Plain && len(v.pieces) == 1 && slices.Contains(v.needs, stepNeed) && slices.Contains(at.path, "json") {
		n.Text = strings.Replace(n.Text, capturedText, capturedJSON, 1)
	}
}
