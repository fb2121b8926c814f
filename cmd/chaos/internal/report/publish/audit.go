package publish

import (
	"errors"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
	"github.com/chaos/chaos/cmd/chaos/internal/report/htmlreport"
)

// Audit shows an audit and writes its reports, in place of Add and Finish.
func (p *Publisher) Audit(r audit.Report, h *history.History) error {
	r.Notes = append(r.Notes, report.UnproxiedNotes(h)...)
	p.Terminal.Audit(r)
	historyErr := p.endHistory()
	p.write(p.paths.JSON, r.WriteJSON)
	p.write(p.paths.HTML, htmlreport.AuditPage{Report: r, History: h}.Write)
	p.closeHistory(historyErr)
	return errors.Join(p.problems...)
}
