package htmlreport

import (
	"io"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
)

// AuditPage is the report of an audit. History is nil if it never started.
type AuditPage struct {
	audit.Report
	History *history.History
}

// Write writes the page.
func (p AuditPage) Write(w io.Writer) error {
	view := struct {
		audit.Report
		Timeline *timelineView
	}{Report: p.Report}
	if p.History != nil && len(p.History.Phases) > 0 {
		view.Timeline = &timelineView{chart: newChart(newRecords(p.History))}
	}
	return templates().ExecuteTemplate(w, "audit.html", view)
}
