package alerts

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

// pagerDutyEvent is an event of PagerDuty's Events API v2. Its routing key is a credential, and is not read.
type pagerDutyEvent struct {
	Action   string `json:"event_action"`
	DedupKey string `json:"dedup_key"`
	Payload  struct {
		Summary  string          `json:"summary"`
		Severity string          `json:"severity"`
		Details  json.RawMessage `json:"custom_details"`
	} `json:"payload"`
	incidents *incidents
}

// incidents remembers what was triggered under each key, since a resolve event need carry nothing else.
type incidents struct {
	mu   sync.Mutex
	open map[string][]history.Alert
}

func (e *pagerDutyEvent) alerts(*record.Recorder) ([]history.Alert, error) {
	e.DedupKey = cmp.Or(e.DedupKey, rand.Text())
	e.incidents.mu.Lock()
	defer e.incidents.mu.Unlock()
	switch e.Action {
	case "trigger":
		alerts := e.described(history.AlertFiring)
		if len(e.incidents.open) < maxAlerts {
			e.incidents.open[e.DedupKey] = alerts
		}
		return alerts, nil
	case "resolve":
		triggered := e.incidents.open[e.DedupKey]
		delete(e.incidents.open, e.DedupKey)
		if triggered == nil {
			return e.described(history.AlertResolved), nil
		}
		var alerts []history.Alert
		for _, alert := range triggered {
			alert.State = history.AlertResolved
			alerts = append(alerts, alert)
		}
		return alerts, nil
	case "acknowledge":
		return nil, nil
	}
	return nil, fmt.Errorf(`event_action is %q, not "trigger", "acknowledge" or "resolve"`, e.Action)
}

// described lists the alerts in Alertmanager's default details, or else the event itself as text.
func (e *pagerDutyEvent) described(state history.AlertState) []history.Alert {
	var details struct {
		Firing   detailedAlerts `json:"firing"`
		Resolved detailedAlerts `json:"resolved"`
	}
	_ = json.Unmarshal(e.Payload.Details, &details) // Other senders' details may be anything.
	var alerts []history.Alert
	for _, alert := range details.Firing {
		alerts = append(alerts, history.Alert{Labels: alert.Labels, Text: e.Payload.Summary, State: state})
	}
	for _, alert := range details.Resolved {
		alerts = append(alerts, history.Alert{Labels: alert.Labels, Text: e.Payload.Summary, State: history.AlertResolved})
	}
	if alerts == nil {
		alerts = []history.Alert{{Labels: map[string]string{"severity": e.Payload.Severity}, Text: e.Payload.Summary, State: state}}
	}
	return alerts
}

// detailedAlerts is a list since Alertmanager 0.30, and was text before.
type detailedAlerts []notifiedAlert

var (
	labelBlock = regexp.MustCompile(`(?m)^Labels:\n((?: - .*\n?)*)`)
	labelLine  = regexp.MustCompile(`(?m)^ - (\S+) = (.*)$`)
)

func (d *detailedAlerts) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*[]notifiedAlert)(d))
	}
	for _, block := range labelBlock.FindAllStringSubmatch(text, -1) {
		labels := map[string]string{}
		for _, line := range labelLine.FindAllStringSubmatch(block[1], -1) {
			labels[line[1]] = strings.TrimSpace(line[2])
		}
		*d = append(*d, notifiedAlert{Labels: labels})
	}
	return nil
}

func (e *pagerDutyEvent) acknowledge(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusAccepted)
	_ = json.NewEncoder(w).Encode(map[string]string{"status": "success", "message": "Event processed", "dedup_key": e.DedupKey})
}
