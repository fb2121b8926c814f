package htmlreport

import (
	"fmt"
	"io"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// AuditPage is the report of an audit. History is nil if it never started.
type AuditPage struct {
	audit.Report
	History *history.History
}

type auditView struct {
	audit.Report
	Views    []findingView
	Timeline *timelineView
}

type findingView struct {
	// Anchor is unique on the page, which a finding's ID is not.
	Anchor string
	audit.Finding
	Cited evidence
}

// Write writes the page.
func (p AuditPage) Write(w io.Writer) error {
	view := auditView{Report: p.Report}
	for i, finding := range p.Findings {
		view.Views = append(view.Views, findingView{Anchor: fmt.Sprint("finding", i+1), Finding: finding})
	}
	if p.History != nil && len(p.History.Phases) > 0 {
		view.addEvidence(newCollector(p.History, "audit"))
	}
	return templates().ExecuteTemplate(w, "audit.html", view)
}

func (v *auditView) addEvidence(c *collector) {
	v.Timeline = c.timeline
	for i := range v.Views {
		finding := &v.Views[i]
		finding.Cited = c.collect(finding.Proof, true)
		c.addLayer(layer{finding.Anchor, finding.Subject() + ": " + finding.Title, i == 0, finding.Cited.Marks})
	}
	c.openTiles()
}
