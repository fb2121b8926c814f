package suite

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/plan"
	"github.com/chaos/chaos/cmd/chaos/internal/saved"
	"github.com/chaos/chaos/scenarios"
)

// Rejudge judges a saved run by its own checks.
func Rejudge(run saved.Run) (Outcome, error) {
	scenario, err := savedScenario(run)
	if err != nil {
		return Outcome{}, err
	}
	expect := scenario.Expectations()
	for i, place := range run.Places[:min(len(run.Places), len(expect))] {
		expect[i].File, expect[i].Line = place.File, place.Line
	}
	return judge(run, expect), nil
}

// RejudgeWith judges a saved run by the checks of the scenario file at path.
// It refuses a file that injects something else, since the history says nothing about that.
func RejudgeWith(run saved.Run, path string, vars map[string]string) (Outcome, error) {
	values := withoutDefaults(run)
	for name := range vars {
		delete(values, "var."+name)
	}
	edited, err := load(path, scenarios.Options{Vars: vars, Values: values})
	if err != nil {
		return Outcome{}, err
	}
	original, err := savedScenario(run)
	if err != nil {
		return Outcome{}, err
	}
	for _, phase := range edited.Scenario.Phases {
		i := slices.IndexFunc(original.Phases, func(p scenarios.Phase) bool { return p.Name == phase.Name })
		if i < 0 {
			continue // its checks are judged as never run
		}
		now, then := injected(phase, edited.Scenario), injected(original.Phases[i], original)
		if len(now) > 0 && !slices.Equal(now, then) {
			return Outcome{}, fmt.Errorf("%s: phase %q injects %q, but the saved run of %q injected %q; "+
				"only checks can be changed without running again", path, phase.Name, now, run.History.Name, then)
		}
	}
	return judge(run, shownChecks(edited.Scenario)), nil
}

// withoutDefaults gives a run's values, but for those that its file itself supplied, which an edit must be able to change.
func withoutDefaults(run saved.Run) map[string]string {
	values := maps.Clone(run.History.Values)
	for key, value := range run.History.Values {
		// A masked value stays, to match the masked records.
		if !strings.HasPrefix(key, "var.") && !strings.HasPrefix(key, "env.") || strings.Contains(value, display.Mask) {
			continue
		}
		delete(values, key)
		if file, err := scenarios.Parse(run.Path, []byte(run.Source), scenarios.Options{Values: values}); err != nil || file.Values()[key] != value {
			values[key] = value
		}
	}
	return values
}

func injected(phase scenarios.Phase, in *scenarios.Scenario) []string {
	steps, secrets := plan.Injected(phase), in.Secrets()
	for i := range steps {
		steps[i] = display.Redact(steps[i], secrets)
	}
	return slices.Sorted(slices.Values(steps))
}

func savedScenario(run saved.Run) (*scenarios.Scenario, error) {
	var scenario *scenarios.Scenario
	file, err := scenarios.Parse(run.Path, []byte(run.Source), scenarios.Options{Values: run.History.Values})
	if err == nil {
		scenario, err = file.Resolve(run.History.Values)
	}
	if err != nil {
		return nil, fmt.Errorf("the scenario saved with the history does not load:\n%w", err)
	}
	return scenario, nil
}
