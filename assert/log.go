package assert

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/say"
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

// Validate refuses a text that every line or no line contains.
func (c *Log) Validate() error {
	if c.Contains == "" || strings.Contains(c.Contains, "\n") {
		return errors.New("contains must be some text on one line")
	}
	return nil
}

func (c *Log) judge(q *inquiry) finding {
	watch := slices.IndexFunc(q.Logs, func(w history.LogWatch) bool { return w.Service == c.Service && w.Contains == c.Contains })
	text := say.Quote(c.Contains)
	if watch < 0 {
		return unsure("The run did not look for %s in the output of %s.", text, c.Service)
	}
	lines, deadline := q.Logs[watch].Lines, q.deadline(c.Within)
	if !q.phase.Baseline && slices.ContainsFunc(lines, func(line history.LogLine) bool { return q.Baseline.Has(line.At) }) {
		return unsure("%s printed %s in the baseline too, so it says nothing about this phase. Look for a text that only the fault brings.", c.Service, text)
	}
	lines = slices.DeleteFunc(slices.Clone(lines), func(line history.LogLine) bool { return line.At < q.window.From || line.At > max(q.span.To, deadline) })
	if q.count("lines", len(lines)); len(lines) == 0 {
		return q.missed(deadline, "%s printed no line with %s within %s. Check the text, and that the service does not buffer its output.", c.Service, text, q.since(deadline))
	}
	first := lines[0].At
	q.measureTime("printed_after", first-q.span.From)
	q.citeSpan(q.Close(history.Span{Start: first, End: first}))
	if first > deadline {
		return q.late(first, deadline, "%s printed %s after %s, but should have within %s.", c.Service, text, q.since(first), q.since(deadline))
	}
	return pass("%s printed %s after %s.", c.Service, text, q.since(first))
}
