package htmlreport

import (
	"fmt"
	"html/template"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

// Section is one run, already rendered so that its history need not be kept.
type Section struct {
	ID     string
	Result report.Scenario
	HTML   template.HTML
	// brief lacks the timeline and the evidence.
	brief template.HTML
}

type sectionView struct {
	ID string
	report.Scenario
	// Brief means that detail was left out for size.
	Brief    bool
	Timeline *canvas
	// HalfOpen asks for a key to that state, whose bars are mostly too narrow for their label.
	HalfOpen bool
	Views    []checkView
	// Worst is the check whose evidence is marked until the reader picks another, or nil if all passed.
	Worst   *checkView
	Proxies []string
	Deaths  []history.Death
}

type checkView struct {
	ID string
	assert.Result
	Figures []figure
	// Marks is drawn over the timeline.
	Marks *canvas
	evidence
}

type figure struct{ Name, Value string }

// NewSection renders a run. Its number makes its anchors unique on the page. The history is nil if the run never started.
func NewSection(number int, result report.Scenario, h *history.History) (Section, error) {
	s := Section{ID: fmt.Sprint("run", number+1), Result: result}
	view := sectionView{ID: s.ID, Scenario: result, Brief: h != nil}
	for i, check := range result.Checks {
		view.Views = append(view.Views, checkView{ID: fmt.Sprint(s.ID, "-check", i+1), Result: check, Figures: figures(check)})
	}
	for i := range view.Views {
		if check := &view.Views[i]; check.Verdict != assert.Pass && (view.Worst == nil || report.MoreTelling(check.Result, view.Worst.Result) < 0) {
			view.Worst = check
		}
	}
	if len(result.Phases) > 0 {
		view.Proxies = slices.Sorted(maps.Keys(result.Phases[0].Calls))
	}
	var err error
	if s.brief, err = render("section.html", view); err != nil {
		return s, err
	}
	if h != nil {
		view.addDetail(h)
	}
	s.HTML, err = render("section.html", view)
	return s, err
}

func (v *sectionView) addDetail(h *history.History) {
	v.Brief, v.Deaths = false, h.Deaths
	if len(h.Phases) == 0 {
		return
	}
	chart := newChart(h)
	v.Timeline = &chart.canvas
	v.HalfOpen = slices.ContainsFunc(chart.Shapes, func(s shape) bool { return s.Class == "breaker half-open" })
	// Problems come first, since the room for screenshots may run out.
	collector := newCollector(h)
	for _, passed := range []bool{false, true} {
		for i := range v.Views {
			if check := &v.Views[i]; (check.Verdict == assert.Pass) == passed {
				check.Marks, check.evidence = chart.marks(check.Result), collector.collect(check.Result)
			}
		}
	}
}

func figures(check assert.Result) []figure {
	var all []figure
	for _, name := range slices.Sorted(maps.Keys(check.Measured)) {
		number := check.Measured[name]
		value := strconv.FormatFloat(math.Round(number*1000)/1000, 'f', -1, 64)
		name, isTime := strings.CutSuffix(name, "_ms")
		if isTime {
			value = display.Duration(display.FromMillis(number))
		}
		all = append(all, figure{strings.ReplaceAll(name, "_", " "), value})
	}
	return all
}
