package main

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/audit"
)

// statements puts what an audit says about one use of a dependency into short words, by subject.
// What it did not measure is left out.
func statements(d audit.Dependency, u audit.Use) map[string]string {
	said := map[string]string{
		"dependency": d.Heading(u), "timeout": timeout(u.Timeout), "attempts": attempts(u.Retries), "limit": limit(u.Limit),
	}
	for _, row := range d.Rows(u) {
		if kind, _, measured := strings.Cut(row.Text, ":"); row.Label == "Dependence" && measured {
			said["dependence"] = kind
		}
	}
	switch b := u.Breaker; {
	case b.Opened():
		said["breaker"] = "opens"
		if b.Threshold > 0 {
			said["breaker"] = fmt.Sprintf("%d copies that open after %d failed calls", max(b.Copies, 1), b.Threshold)
		}
		if c := b.Cooldown; c != nil && c.Seen {
			said["cooldown"] = c.After.String()
		}
		said["probes"] = limit(b.Probes)
	case b != nil:
		said["breaker"] = "none"
	}
	for _, r := range u.Reactions {
		said["on "+string(r.Fault)] = reaction(u, r)
	}
	for _, f := range u.Failovers {
		outcome := "the others take over"
		if !f.Settled {
			outcome = answer(f.Reaction)
		}
		said[fmt.Sprintf("on %s from %s", f.Reaction.Fault, f.Down)] = outcome
	}
	maps.DeleteFunc(said, func(_, text string) bool { return text == "" })
	return said
}

func timeout(t *audit.Timeout) string {
	switch {
	case t == nil:
		return ""
	case !t.Seen:
		return "none"
	case !t.Released:
		return t.After.String() + " with the call left open"
	}
	return t.After.String()
}

func attempts(r *audit.Retries) string {
	switch {
	case r == nil:
		return ""
	case r.Attempts > 1 && (r.AtLeast || r.Background):
		return "several"
	}
	return r.Count()
}

func limit(l *audit.Limit) string {
	switch {
	case l == nil || len(l.Unsteady) > 0:
		return ""
	case !l.Seen:
		return "none"
	case l.Each > 0:
		return fmt.Sprintf("%d each", l.Calls)
	}
	return strconv.Itoa(l.Calls)
}

func answer(r audit.Reaction) string {
	switch {
	case r.Unanswered:
		return "no answer"
	case r.Error != "":
		return "broken"
	case !r.Changed:
		return "as usual"
	}
	return strconv.Itoa(r.Status)
}

func reaction(u audit.Use, r audit.Reaction) string {
	var parts []string
	add := func(seen bool, text string) {
		if seen {
			parts = append(parts, text)
		}
	}
	if r.Settled != nil {
		add(r.Settled.Seen, "heals")
		add(!r.Settled.Seen, "stuck")
		return parts[0] // Whether a request meets a dead connection first is chance.
	}
	if u.Healthy.Background {
		repeated := r.Attempts > 1 || r.Repeat != nil && r.Repeat.Seen
		add(repeated, "repeated")
		add(!repeated && (r.Attempts == 1 || r.Repeat != nil), "not repeated")
	} else {
		add(r.Requests > 0, answer(r))
		add(r.Attempts > 1, fmt.Sprintf("%d attempts", r.Attempts))
	}
	add(r.HonoursRetryAfter(), "honours Retry-After")
	add(r.Duplicates > 0, "duplicates")
	add(r.Failed > 0 && r.Lasted > 0, "served for "+r.Lasted.String())
	add(r.Outlived > 0, "cached for "+r.Outlived.String())
	return strings.Join(parts, ", ")
}

// agree compares two statements word by word. A time may be off by a fifth and 100 ms, since programs look at their
// clocks only now and then.
func agree(truth, said string) bool {
	return slices.EqualFunc(strings.Fields(truth), strings.Fields(said), func(want, got string) bool {
		configured, err := time.ParseDuration(want)
		if err != nil {
			return want == got
		}
		measured, err := time.ParseDuration(got)
		return err == nil && (measured-configured).Abs() <= configured/5+100*time.Millisecond
	})
}

// comparison is how an audit's statements and findings stand to the truth.
type comparison struct {
	right int
	// wrong has those that are false, or that the truth says nothing about.
	wrong []string
	// missing has the findings and the main figures that it should have given.
	missing []string
}

func (p program) compare(report audit.Report) (c comparison) {
	measured := map[string]bool{}
	for _, d := range report.Dependencies {
		for _, u := range d.Uses {
			said := statements(d, u)
			for _, subject := range slices.Sorted(maps.Keys(said)) {
				measured[subject] = true
				truth := p.Truth[subject]
				if slices.ContainsFunc(truth, func(text string) bool { return agree(text, said[subject]) }) {
					c.right++
				} else {
					c.wrong = append(c.wrong, fmt.Sprintf("%s: it says %q, and the truth is %q", subject, said[subject], truth))
				}
			}
		}
	}
	for _, f := range report.Findings {
		measured[f.ID] = true
		if slices.Contains(p.Findings, f.ID) || slices.Contains(p.MayFind, f.ID) {
			c.right++
		} else {
			c.wrong = append(c.wrong, fmt.Sprintf("%s: %s", f.ID, f.Evidence))
		}
	}
	c.missing = slices.DeleteFunc(append([]string{"dependence", "timeout", "attempts"}, p.Findings...), func(subject string) bool { return measured[subject] })
	return c
}
