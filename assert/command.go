package assert

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
)

// Command holds when a command, run at the end of the phase and under its faults, exits with 0.
type Command struct {
	Run     CommandLine   `yaml:"run" chaos:"short,required" doc:"The command: a string runs in the shell, a list directly."`
	Timeout time.Duration `yaml:"timeout" chaos:"positive" doc:"How long it may run; 30s by default."`
}

// CommandLine is a string for the shell, or a list that is run directly. Exactly one field is set.
type CommandLine struct {
	Shell string
	Args  []string
}

func (*Command) name() string        { return "command" }
func (*Command) skip() time.Duration { return 0 }
func (*Command) traits() traits      { return traits{needsNoFault: true, longRun: onOutline} }
func (c *Command) subject() string   { return c.Key() }

// Key identifies the command, for [history.Command].
func (c *Command) Key() string {
	if c.Run.Shell != "" {
		return c.Run.Shell
	}
	return fmt.Sprintf("%q", c.Run.Args)
}

// Limit is Timeout, or its default.
func (c *Command) Limit() time.Duration { return cmp.Or(c.Timeout, 30*time.Second) }

// masked finds what stands for a secret in a recorded command.
var masked = regexp.MustCompile(`REDACTED(-[0-9a-f]{6})?`)

func (c *Command) ran(run history.Command) bool {
	pattern, err := regexp.Compile(`(?s)^` + masked.ReplaceAllString(regexp.QuoteMeta(run.Run), `\S+`) + `$`)
	return run.Run == c.Key() || err == nil && pattern.MatchString(c.Key())
}

func (c *Command) judge(ev *evaluation) finding {
	i := slices.IndexFunc(ev.Commands, func(run history.Command) bool { return run.Phase == ev.phase.Name && c.ran(run) })
	if i < 0 {
		return inconclusive("The command was not run in this phase.")
	}
	run := ev.Commands[i]
	took := run.End - run.Start
	ev.citeSpan(ev.Close(run.Span))
	ev.measureTime("duration", took)
	output := ""
	if run.Output != "" {
		output = " Its last output:\n" + run.Output
	}
	switch {
	case run.Error != "" && took >= c.Limit():
		return ev.excuse(ev.RunnerExplains(ev.Close(run.Span), took/2), fail("The command was still running after %s. It should have exited with 0.%s", format.Duration(c.Limit()), output))
	case run.Error != "":
		return inconclusive("The command could not be run to its end: %s", run.Error)
	}
	ev.count("exit_code", run.ExitCode)
	if run.ExitCode != 0 {
		return fail("The command exited with %d, not 0.%s", run.ExitCode, output)
	}
	return pass("The command exited with 0 after %s.", format.Duration(took))
}
