package alerts

import (
	"errors"
	"fmt"
	"slices"
	"time"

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
	labels := l.redactLabels(alert.Labels)
	alert.At, alert.Labels, alert.Name, alert.Text = l.recorder.Now(), labels, labels[nameLabel], l.recorder.Redact(alert.Text)
	alert.Title, alert.Incident = l.recorder.Redact(alert.Title), l.recorder.Redact(alert.Incident)
	if alert.Omitted != nil {
		alert.Omitted = &history.OmittedAlerts{Count: alert.Omitted.Count, Labels: l.redactLabels(alert.Omitted.Labels)}
	}
	l.recorder.Update(func(h *history.History) {
		if len(h.Alerts) < maxAlerts {
			h.Alerts = append(h.Alerts, alert)
			return
		}
		noteError(l.in(h), history.SourceError{At: alert.At, Error: fmt.Sprintf("more than %d alerts came, and the rest were not kept", maxAlerts)})
	})
}

func (l sourceLog) redactLabels(labels map[string]string) map[string]string {
	redacted := make(map[string]string, len(labels))
	for name, value := range labels {
		redacted[name] = l.recorder.Redact(value)
	}
	return redacted
}

func (l sourceLog) failed(err error) {
	failure := history.SourceError{At: l.recorder.Now(), Error: l.recorder.Redact(err.Error())}
	_, failure.Refused = errors.AsType[invalidEvent](err)
	l.update(func(source *history.AlertSource) { noteError(source, failure) })
}

// errorSpacing leaves an error in every phase, and keeps a sender that retries in a loop from filling the history.
const errorSpacing = 100 * time.Millisecond

// noteError keeps the first few errors. The receiver's are evidence about the phase that they fall in, so later ones
// are only thinned out.
func noteError(source *history.AlertSource, failure history.SourceError) {
	count := len(source.Errors)
	if count < maxErrors || source.Name == receiverName && failure.At-source.Errors[count-1].At > errorSpacing {
		source.Errors = append(source.Errors, failure)
	}
}
