package alerts

import (
	"fmt"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

const nameLabel = "alertname"

// sourceLog writes the records of one place that alerts come from.
type sourceLog struct {
	recorder *record.Recorder
	name     string
}

func newSourceLog(recorder *record.Recorder, name string) sourceLog {
	recorder.Update(func(h *history.History) { h.AlertSources = append(h.AlertSources, history.AlertSource{Name: name}) })
	return sourceLog{recorder, name}
}

func (l sourceLog) update(change func(*history.AlertSource)) {
	l.recorder.Update(func(h *history.History) { change(l.in(h)) })
}

func (l sourceLog) in(h *history.History) *history.AlertSource {
	return &h.AlertSources[slices.IndexFunc(h.AlertSources, func(s history.AlertSource) bool { return s.Name == l.name })]
}

func (l sourceLog) saw(alert history.Alert) {
	labels := make(map[string]string, len(alert.Labels))
	for name, value := range alert.Labels {
		labels[name] = l.recorder.Redact(value)
	}
	alert.At, alert.Labels, alert.Name, alert.Text = l.recorder.Now(), labels, labels[nameLabel], l.recorder.Redact(alert.Text)
	l.recorder.Update(func(h *history.History) {
		if len(h.Alerts) < maxAlerts {
			h.Alerts = append(h.Alerts, alert)
			return
		}
		noteError(l.in(h), history.SourceError{At: alert.At, Error: fmt.Sprintf("more than %d alerts came, and the rest were not kept", maxAlerts)})
	})
}

func (l sourceLog) failed(err error) {
	failure := history.SourceError{At: l.recorder.Now(), Error: l.recorder.Redact(err.Error())}
	l.update(func(source *history.AlertSource) { noteError(source, failure) })
}

func noteError(source *history.AlertSource, failure history.SourceError) {
	if len(source.Errors) < maxErrors {
		source.Errors = append(source.Errors, failure)
	}
}
