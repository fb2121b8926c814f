package alerts

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"sync"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/metrics"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/web"
)

// pollInterval is well below a second, the shortest time that rules are commonly evaluated at.
const pollInterval = 200 * time.Millisecond

// Watch records what the scenario's Alertmanager and Prometheus list, now and until ctx ends.
func Watch(ctx context.Context, pollers *sync.WaitGroup, client *web.Client, servers scenarios.Alerts, recorder *record.Recorder) {
	from := listings{client: client, servers: servers, recorder: recorder}
	watch := func(name, address string, list func(context.Context) ([]history.Alert, error)) {
		if address != "" {
			p := &poller{log: newSourceLog(recorder, name), list: list}
			web.Poll(ctx, pollers, pollInterval, func() { p.poll(ctx) })
		}
	}
	watch("alertmanager", servers.Alertmanager, from.alertmanager)
	watch("prometheus", servers.Prometheus, from.prometheus)
}

// poller turns a server's lists into changes.
type poller struct {
	log       sourceLog
	list      func(context.Context) ([]history.Alert, error)
	listed    map[string]history.Alert
	answering bool
}

func (p *poller) poll(ctx context.Context) {
	alerts, err := p.list(ctx)
	if err != nil {
		p.answering = false
		if ctx.Err() == nil {
			p.log.failed(err)
		}
		return
	}
	listed := make(map[string]history.Alert, len(alerts))
	for _, alert := range alerts {
		alert.Source = p.log.name
		identity := fmt.Sprintf("%q %q", alert.Receiver, alert.Labels)
		listed[identity] = alert
		if p.listed[identity].State != alert.State {
			p.log.saw(alert)
		}
	}
	for identity, alert := range p.listed {
		if _, still := listed[identity]; !still {
			alert.State = history.AlertResolved
			p.log.saw(alert)
		}
	}
	now, continued := p.log.recorder.Now(), p.answering
	p.listed, p.answering = listed, true
	p.log.update(func(source *history.AlertSource) {
		if !continued {
			source.Answered = append(source.Answered, history.Span{Start: now})
		}
		source.Answered[len(source.Answered)-1].End = now
	})
}

type listings struct {
	client   *web.Client
	servers  scenarios.Alerts
	recorder *record.Recorder
}

// An alert is "unprocessed" until Alertmanager has looked for silences, so it does not count as firing yet.
var alertmanagerStates = map[string]history.AlertState{
	"active": history.AlertFiring, "suppressed": history.AlertSuppressed, "unprocessed": history.AlertPending,
}

func (l listings) alertmanager(ctx context.Context) ([]history.Alert, error) {
	address, err := url.JoinPath(l.servers.Alertmanager, "api/v2/alerts")
	if err != nil {
		return nil, err
	}
	body, err := l.client.Get(ctx, address, l.servers.Headers)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	var listed []struct {
		Labels    map[string]string
		StartsAt  time.Time
		Receivers []struct{ Name string }
		Status    struct{ State string }
	}
	if err := json.NewDecoder(body).Decode(&listed); err != nil {
		return nil, fmt.Errorf("its answer is no list of alerts: %w", err)
	}
	var alerts []history.Alert
	for _, alert := range listed {
		for _, receiver := range alert.Receivers {
			alerts = append(alerts, history.Alert{
				Labels: alert.Labels, Receiver: receiver.Name, Stage: history.Routed,
				State: alertmanagerStates[alert.Status.State], Since: since(l.recorder, alert.StartsAt),
			})
		}
	}
	return alerts, nil
}

func (l listings) prometheus(ctx context.Context) ([]history.Alert, error) {
	server, err := metrics.Prometheus(l.client, l.servers.Prometheus, l.servers.Headers)
	if err != nil {
		return nil, err
	}
	listed, err := server.Alerts(ctx)
	var alerts []history.Alert
	for _, alert := range listed.Alerts {
		labels := make(map[string]string, len(alert.Labels))
		for name, value := range alert.Labels {
			labels[string(name)] = string(value)
		}
		// Since stays unknown: activeAt tells when it became pending, not when it fired.
		if state := history.AlertState(alert.State); state == history.AlertPending || state == history.AlertFiring {
			alerts = append(alerts, history.Alert{Labels: labels, Stage: history.Evaluated, State: state})
		}
	}
	return alerts, err
}
