package assert

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
)

// Log holds when a service prints a line that contains a text.
type Log struct {
	Service  string        `yaml:"service" chaos:"required,ref=service" doc:"The service whose output is read."`
	Contains string        `yaml:"contains" chaos:"required" doc:"Text that a line must contain."`
	Within   time.Duration `yaml:"within" chaos:"positive" doc:"The line must appear within this time from the start of the phase; by default, within the phase."`
	Window   `yaml:",inline"`
}

func (*Log) name() string      { return "log" }
func (c *Log) subject() string { return c.Service }

func (*Log) traits() traits { return traits{longRun: onOutline} }

// Validate refuses a text that every line or no line contains.
func (c *Log) Validate() error {
	if c.Contains == "" || strings.Contains(c.Contains, "\n") {
		return errors.New("contains must be some text on one line")
	}
	return nil
}

func (c *Log) judge(ev *evaluation) finding {
	watch := slices.IndexFunc(ev.Logs, func(w history.LogWatch) bool { return w.Service == c.Service && w.Contains == c.Contains })
	text := format.Quote(c.Contains)
	if watch < 0 {
		return inconclusive("The run did not look for %s in the output of %s.", text, c.Service)
	}
	lines, deadline := ev.Logs[watch].Lines, ev.deadline(c.Within)
	if !ev.phase.Baseline && slices.ContainsFunc(lines, func(line history.LogLine) bool { return ev.Baseline.Has(line.At) }) {
		return inconclusive("%s printed %s in the baseline too, so it says nothing about this phase. Look for a text that only the fault brings.", c.Service, text)
	}
	lines = slices.DeleteFunc(slices.Clone(lines), func(line history.LogLine) bool {
		return line.At < ev.window.From || line.At > max(ev.span.To, deadline)
	})
	ev.count("lines", len(lines))
	if len(lines) == 0 {
		return ev.missed(deadline, "%s printed no line with %s within %s. Check the text, and that the service does not buffer its output.", c.Service, text, ev.since(deadline))
	}
	first := lines[0].At
	ev.measureTime("printed_after", first-ev.span.From)
	ev.citeSpan(ev.Close(history.Span{Start: first, End: first}))
	if first > deadline {
		return ev.late(first, deadline, "%s printed %s after %s, but should have within %s.", c.Service, text, ev.since(first), ev.since(deadline))
	}
	return pass("%s printed %s after %s.", c.Service, text, ev.since(first))
}
