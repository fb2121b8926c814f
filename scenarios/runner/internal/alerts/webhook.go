package alerts

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

// webhook is what Alertmanager and Grafana post.
type webhook struct {
	Status string          `json:"status"`
	Alerts []notifiedAlert `json:"alerts"`
	// Truncated counts the alerts beyond the sender's max_alerts.
	Truncated int `json:"truncatedAlerts"`
	// Alertmanager works out commonLabels from the alerts that it kept, so only the group's hold for the others.
	GroupLabels map[string]string `json:"groupLabels"`
}

type notifiedAlert struct {
	Status   string            `json:"status"`
	Labels   map[string]string `json:"labels"`
	StartsAt time.Time         `json:"startsAt"`
}

func (w *webhook) alerts(recorder *record.Recorder) ([]history.Alert, error) {
	if len(w.Alerts) == 0 {
		return nil, errors.New(`it has no "alerts" list, as the webhooks of Alertmanager and Grafana do`)
	}
	var omitted *history.OmittedAlerts
	if w.Truncated > 0 {
		omitted = &history.OmittedAlerts{Count: w.Truncated, Labels: w.GroupLabels}
	}
	var alerts []history.Alert
	for _, alert := range w.Alerts {
		// Each alert has its own status, since a firing group can hold resolved alerts.
		state := history.AlertState(cmp.Or(alert.Status, w.Status))
		if state != history.AlertFiring && state != history.AlertResolved {
			return nil, fmt.Errorf(`an alert's status is %q, not "firing" or "resolved"`, state)
		}
		alerts = append(alerts, history.Alert{Labels: alert.Labels, State: state, Omitted: omitted, Since: since(recorder, alert.StartsAt)})
	}
	return alerts, nil
}

func (*webhook) acknowledge(w http.ResponseWriter) { w.WriteHeader(http.StatusOK) }

// since puts another clock's time on the run's, and never in the future.
func since(recorder *record.Recorder, start time.Time) history.Time {
	return min(recorder.At(start), recorder.Now())
}
