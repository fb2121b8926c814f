package diff

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

// figures are the measurements that are steady enough to compare. More is worse, unless they are shares.
var figures = []struct {
	name  string
	noise noise
	share bool
}{
	{name: "timeout_ms", noise: timeoutNoise},
	{name: "p50_ms", noise: timeNoise(2, 50*time.Millisecond)},
	{name: "p99_ms", noise: timeNoise(2, 250*time.Millisecond)},
	{name: "opened_after_ms", noise: timeNoise(2, time.Second)},
	{name: "fired_after_ms", noise: timeNoise(2, 5*time.Second)},
	{name: "max_attempts", noise: noise{1, 0}},
	{name: "amplification", noise: noise{1.5, 0.5}},
	{name: "success_rate", noise: noise{1, 0.05}, share: true},
}

// check is one check over all runs of its scenario.
type check struct {
	key   checkKey
	title string
	worst assert.Result
	runs  []assert.Result
}

// checkKey tells apart scenarios of one name by their file, and checks of one label by their order.
type checkKey struct {
	scenario, file, label string
	nth                   int
}

func checksOf(r, other report.Report) []*check {
	var checks []*check
	byKey := map[checkKey]*check{}
	for _, s := range r.Scenarios {
		key := checkKey{scenario: s.Name}
		// Two checkouts have different paths, so the file counts only where the name does not tell.
		if namesakes(r, s.Name) || namesakes(other, s.Name) {
			key.file = s.File
		}
		seen := map[string]int{}
		for _, result := range s.Checks {
			key.label = report.FullLabel(result)
			key.nth = seen[key.label]
			seen[key.label]++
			if byKey[key] == nil {
				byKey[key] = &check{key: key, title: strings.TrimSpace(s.Name+" "+key.file) + ": " + key.label, worst: result}
				checks = append(checks, byKey[key])
			}
			c := byKey[key]
			if c.runs = append(c.runs, result); report.Graver(result.Verdict, c.worst.Verdict) < 0 {
				c.worst = result
			}
		}
	}
	return checks
}

func namesakes(r report.Report, name string) bool {
	files := map[string]bool{}
	for _, s := range r.Scenarios {
		if s.Name == name {
			files[s.File] = true
		}
	}
	return len(files) > 1
}

// Runs compares verdicts and figures check by check. Of repeated runs it takes the worst verdict and the median figure.
func Runs(before, after report.Report) Differences {
	var d Differences
	old := checksOf(before, after)
	for _, b := range checksOf(after, before) {
		i := slices.IndexFunc(old, func(a *check) bool { return a.key == b.key })
		if i < 0 {
			d.add(kindOf(b.worst.Verdict, Changed), b.title, "new, %s%s", b.worst.Verdict, reason(b.worst))
			continue
		}
		a := old[i]
		old = slices.Delete(old, i, i+1)
		if a.worst.Verdict != b.worst.Verdict {
			d.add(kindOf(b.worst.Verdict, Better), b.title, "%s → %s%s", a.worst.Verdict, b.worst.Verdict, reason(b.worst))
		}
		d.compareFigures(a, b)
	}
	for _, a := range old {
		d.add(Changed, a.title, "%s before, and no longer reported", a.worst.Verdict)
	}
	return d
}

func kindOf(now assert.Verdict, ifPassed Kind) Kind {
	switch now {
	case assert.Pass:
		return ifPassed
	case assert.Fail:
		return Worse
	}
	return Unknown
}

func reason(r assert.Result) string {
	if r.Verdict == assert.Pass {
		return ""
	}
	return ". " + r.Message
}

func (d *Differences) compareFigures(a, b *check) {
	for _, f := range figures {
		x, before := a.median(f.name)
		y, after := b.median(f.name)
		if !before || !after || !f.noise.exceeded(x, y) {
			continue
		}
		name, timed := strings.CutSuffix(f.name, "_ms")
		show := func(value float64) string {
			if timed {
				return display.Duration(display.FromMillis(value))
			}
			return fmt.Sprintf("%.3g", value)
		}
		d.add(worseIf(y > x != f.share), b.title, "%s", arrow(strings.ReplaceAll(name, "_", " "), show(x), show(y)))
	}
}

// median leaves out inconclusive runs, whose figures prove nothing.
func (c *check) median(figure string) (float64, bool) {
	var values []float64
	for _, run := range c.runs {
		if value, ok := run.Measured[figure]; ok && run.Verdict != assert.Inconclusive {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return 0, false
	}
	slices.Sort(values)
	return values[len(values)/2], true
}
