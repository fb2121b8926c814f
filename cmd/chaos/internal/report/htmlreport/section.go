package htmlreport

import (
	"fmt"
	"html/template"
	"maps"
	"slices"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

// Section is one run, already rendered so that its history need not be kept.
type Section struct {
	ID     string
	Result report.Scenario
	// Problem is the check that tells best why the run did not pass, or nil.
	Problem *assert.Result
	// HTML is the one of the forms that the page has room for.
	HTML template.HTML
	// forms have more and more detail: no timeline and no evidence; both of those; a waterfall for every mark.
	forms [3]template.HTML
}

type sectionView struct {
	ID string
	report.Scenario
	// Brief means that detail was left out for size.
	Brief    bool
	Timeline *timelineView
	// Views has the problems first. Worst is the first of them, or nil if all passed.
	Views   []checkView
	Worst   *checkView
	Proxies []string
	Deaths  []history.Death
}

type checkView struct {
	ID string
	assert.Result
	Figures []figure
	evidence
}

// NewSection renders a run. Its number makes its anchors unique on the page. The history is nil if the run never started.
func NewSection(number int, result report.Scenario, h *history.History) (s Section, err error) {
	s = Section{ID: fmt.Sprint("run", number+1), Result: result}
	view := newSectionView(s.ID, result)
	if view.Worst != nil {
		s.Problem = new(view.Worst.Result)
	}
	view.Brief = h != nil
	s.forms[0], err = render(view)
	if err != nil {
		return s, err
	}
	view.Brief = false
	if h != nil {
		view.Deaths = h.Deaths
	}
	if h == nil || len(h.Phases) == 0 {
		s.forms[1], err = render(view)
		s.forms[2] = s.forms[1]
		return s, err
	}
	collector := newCollector(h, s.ID)
	view.addEvidence(collector)
	s.forms[1], err = render(view)
	if err != nil {
		return s, err
	}
	collector.openTiles()
	s.forms[2], err = render(view)
	return s, err
}

func newSectionView(id string, result report.Scenario) *sectionView {
	v := &sectionView{ID: id, Scenario: result}
	for i, check := range result.Checks {
		v.Views = append(v.Views, checkView{ID: fmt.Sprint(id, "-check", i+1), Result: check, Figures: figures(check)})
	}
	slices.SortStableFunc(v.Views, func(a, b checkView) int { return report.MoreTelling(a.Result, b.Result) })
	if len(v.Views) > 0 && v.Views[0].Verdict != assert.Pass {
		v.Worst = &v.Views[0]
	}
	if len(result.Phases) > 0 {
		v.Proxies = slices.Sorted(maps.Keys(result.Phases[0].Calls))
	}
	return v
}

func (v *sectionView) addEvidence(c *collector) {
	v.Timeline = c.timeline
	for i := range v.Views {
		check := &v.Views[i]
		check.evidence = c.collect(citedBy(c.h, check.Result), check.Verdict != assert.Pass)
		c.addLayer(layer{check.ID, report.FullLabel(check.Result), check == v.Worst, check.Marks})
	}
}

// citedBy is a check's evidence. Without a time of its own it covers the check's phase.
func citedBy(h *history.History, check assert.Result) assert.Evidence {
	cited := check.Evidence
	for _, phase := range h.Phases {
		if phase.Name == check.Phase && cited.Span == (history.Span{}) {
			cited.Span = phase.Span
		}
	}
	return cited
}
