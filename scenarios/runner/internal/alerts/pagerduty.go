package alerts

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

// pagerDutyEvent is an event of PagerDuty's Events API v2. Its routing key is a credential, and is not recorded.
type pagerDutyEvent struct {
	RoutingKey string `json:"routing_key"`
	Action     string `json:"event_action"`
	DedupKey   string `json:"dedup_key"`
	Payload    struct {
		Summary  string          `json:"summary"`
		Source   string          `json:"source"`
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
	if problems := e.problems(); len(problems) > 0 {
		return nil, problems
	}
	e.DedupKey = cmp.Or(e.DedupKey, rand.Text())
	e.incidents.mu.Lock()
	defer e.incidents.mu.Unlock()
	switch e.Action {
	case "trigger":
		alerts := e.described()
		if len(e.incidents.open) < maxAlerts {
			e.incidents.open[e.DedupKey] = alerts
		}
		return alerts, nil
	case "resolve":
		triggered := e.incidents.open[e.DedupKey]
		delete(e.incidents.open, e.DedupKey)
		var alerts []history.Alert
		for _, alert := range triggered {
			alert.State = history.AlertResolved
			alerts = append(alerts, alert)
		}
		return alerts, nil
	}
	return nil, nil
}

// invalidEvent lists the reasons for which PagerDuty answers 400.
type invalidEvent []string

func (e invalidEvent) Error() string { return strings.Join(e, "; ") }

func (e invalidEvent) answer(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusBadRequest)
	_ = json.NewEncoder(w).Encode(struct {
		Status  string   `json:"status"`
		Message string   `json:"message"`
		Errors  []string `json:"errors"`
	}{"invalid event", "Event object is invalid", e})
}

// problems follows the schema of the Events API. Any routing key will do, since a test should not hold a real one.
func (e *pagerDutyEvent) problems() (problems invalidEvent) {
	require := func(field, value string, allowed ...string) {
		switch {
		case strings.TrimSpace(value) == "":
			problems = append(problems, fmt.Sprintf("'%s' is missing or blank", field))
		case len(allowed) > 0 && !slices.Contains(allowed, value):
			problems = append(problems, fmt.Sprintf("'%s' is '%.40s', and must be one of %s", field, value, strings.Join(allowed, ", ")))
		}
	}
	require("routing_key", e.RoutingKey)
	require("event_action", e.Action, "trigger", "acknowledge", "resolve")
	switch e.Action {
	case "trigger":
		require("payload.summary", e.Payload.Summary)
		require("payload.source", e.Payload.Source)
		require("payload.severity", e.Payload.Severity, "critical", "error", "warning", "info")
	case "acknowledge", "resolve":
		require("dedup_key", e.DedupKey)
	}
	return problems
}

// described lists the alerts in Alertmanager's default details, or else the event itself as text.
func (e *pagerDutyEvent) described() []history.Alert {
	var details struct {
		Firing   detailedAlerts `json:"firing"`
		Resolved detailedAlerts `json:"resolved"`
	}
	_ = json.Unmarshal(e.Payload.Details, &details) // Other senders' details may be anything.
	var alerts []history.Alert
	for _, alert := range details.Firing {
		alerts = append(alerts, history.Alert{Labels: alert.Labels, Text: e.Payload.Summary, State: history.AlertFiring})
	}
	for _, alert := range details.Resolved {
		alerts = append(alerts, history.Alert{Labels: alert.Labels, Text: e.Payload.Summary, State: history.AlertResolved})
	}
	if alerts == nil {
		alerts = []history.Alert{{
			Labels: map[string]string{"severity": e.Payload.Severity}, Text: e.Payload.Summary, Title: groupTitle(e.Payload.Summary),
			Incident: e.DedupKey, State: history.AlertFiring,
		}}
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
