package process

import (
	"cmp"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
)

// Stage orders clean-ups as the runner itself would do them. Within a stage, the latest comes first.
type Stage int

// The stages, in order.
const (
	KillCommands Stage = iota
	UndoActions
	StopServices
	RemoveFiles
)

// Cleanup is a step that is done if the runner dies without cancelling it, as after kill -9.
// It is nil on Windows, which has no such thing.
type Cleanup struct {
	id    int
	stage Stage
}

// supervisor is a shell that outlives the runner. It reads its script from a pipe, and does the steps when that ends.
// It runs only while there are steps.
var supervisor struct {
	sync.Mutex
	shell  *exec.Cmd
	script io.WriteCloser
	lastID int
	steps  []*Cleanup
	// frozen keeps the steps from being cancelled, since an undo that KillAll cut off has not been done.
	frozen bool
}

// supervisorScript ignores the signals that may be sent to everything at once, which the runner handles itself.
// A step that takes over a minute is left running, so that it does not hold up the others for good.
const supervisorScript = `
finish() {
	trap - HUP INT TERM
	for step in $order; do
		sleep 60 & timer=$!
		( ("step_$step"); kill -s KILL "$timer" ) </dev/null & job=$!
		wait "$timer"
		kill -s KILL "$job"
	done
}
order=
trap '' HUP INT TERM
trap finish EXIT
`

// AddCleanup arranges for a command to be run if the runner dies.
func AddCleanup(stage Stage, spec Spec) (*Cleanup, error) {
	var script strings.Builder
	if spec.Dir != "" {
		fmt.Fprintf(&script, "cd %s || exit\n", quote(spec.Dir))
	}
	for name, value := range spec.Env {
		// With `command`, a name that the shell refuses does not end it.
		fmt.Fprintf(&script, "command export %s\n", quote(name+"="+value))
	}
	return addStep(stage, script.String()+"exec "+quote(arguments(spec.Command)...))
}

// RemoveAtDeath arranges for a folder to be removed if the runner dies, once everything else is done.
func RemoveAtDeath(dir string) (*Cleanup, error) {
	return addStep(RemoveFiles, "rm -rf -- "+quote(dir))
}

func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

func addStep(stage Stage, script string) (*Cleanup, error) {
	if !hasSupervisor {
		return nil, nil
	}
	supervisor.Lock()
	defer supervisor.Unlock()
	if supervisor.shell == nil {
		if err := startSupervisor(); err != nil {
			return nil, fmt.Errorf("starting the clean-up process: %w", err)
		}
	}
	supervisor.lastID++
	step := &Cleanup{id: supervisor.lastID, stage: stage}
	supervisor.steps = append(supervisor.steps, step)
	if err := tellSupervisor(fmt.Sprintf("step_%d() {\n%s\n}", step.id, script)); err != nil {
		removeStep(step)
		return nil, fmt.Errorf("the clean-up process is gone: %w", err)
	}
	return step, nil
}

func startSupervisor() error {
	shell := command(Spec{Command: supervisorCommand})
	script, err := shell.StdinPipe()
	if err != nil {
		return err
	}
	if err := shell.Start(); err != nil {
		return err
	}
	supervisor.shell, supervisor.script = shell, script
	_, _ = io.WriteString(script, supervisorScript) // The next write fails too.
	return nil
}

// tellSupervisor sends a change, and the order of the steps that results.
func tellSupervisor(change string) error {
	slices.SortFunc(supervisor.steps, func(a, b *Cleanup) int { return cmp.Or(cmp.Compare(a.stage, b.stage), b.id-a.id) })
	var order strings.Builder
	for _, step := range supervisor.steps {
		fmt.Fprint(&order, step.id, " ")
	}
	_, err := fmt.Fprintf(supervisor.script, "%s\norder='%s'\n", change, &order)
	return err
}

// Cancel makes sure that the step is never done.
func (c *Cleanup) Cancel() {
	supervisor.Lock()
	defer supervisor.Unlock()
	if !supervisor.frozen && slices.Contains(supervisor.steps, c) {
		removeStep(c)
	}
}

func removeStep(step *Cleanup) {
	supervisor.steps = slices.DeleteFunc(supervisor.steps, func(other *Cleanup) bool { return other == step })
	_ = tellSupervisor(fmt.Sprintf("unset -f step_%d", step.id)) // A shell that is gone does no steps.
	if len(supervisor.steps) == 0 {
		_ = supervisor.script.Close()
		_ = supervisor.shell.Wait()
		supervisor.shell = nil
	}
}

func freezeCleanups() {
	supervisor.Lock()
	defer supervisor.Unlock()
	supervisor.frozen = true
}
