// Package metrics reads values from metrics pages and from Prometheus.
package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/web"
)

// interval is the time between two readings of a metric. It catches a breaker's brief half-open state.
const interval = 100 * time.Millisecond

// maxSeries bounds the history, which takes every series at every reading.
const maxSeries = 200

// Reader reads metrics. Its Servers are the scenario's `alerts` settings, which name the default Prometheus.
type Reader struct {
	Client  *web.Client
	Servers scenarios.Alerts
}

// Watch records what the metric checks among expect ask about, now and until ctx ends. Judged are the same
// expectations as they will be judged, with secrets masked.
func (r Reader) Watch(ctx context.Context, pollers *sync.WaitGroup, recorder *record.Recorder, expect, judged []assert.Expectation) {
	watched := map[string]bool{}
	for i, e := range expect {
		check, ok := e.Check.(*assert.Metric)
		if !ok {
			continue
		}
		masked, _ := judged[i].Check.(*assert.Metric)
		if source := masked.Key() + masked.Variant(); !watched[source] {
			watched[source] = true
			web.Poll(ctx, pollers, interval, func() { r.record(ctx, recorder, check, masked.Variant()) })
		}
	}
}

func (r Reader) record(ctx context.Context, recorder *record.Recorder, check *assert.Metric, variant string) {
	sample := history.Sample{Query: recorder.RedactKey(check.Key()), Variant: variant, Span: history.Span{Start: recorder.Now()}}
	var err error
	if check.PromQL == "" {
		sample.Series, err = r.scrape(ctx, check)
	} else {
		sample.Series, sample.Age, err = r.query(ctx, check)
	}
	if ctx.Err() != nil {
		return
	}
	sample.End = recorder.Now()
	if err == nil && len(sample.Series) > maxSeries {
		err = fmt.Errorf("%d series match, and the limit is %d; add labels or aggregate them", len(sample.Series), maxSeries)
	}
	if err != nil {
		sample.Series, sample.Error = nil, recorder.Redact(err.Error())
	}
	for i := range sample.Series {
		sample.Series[i].Labels = recorder.Redact(sample.Series[i].Labels)
	}
	recorder.Update(func(h *history.History) { h.Samples = append(h.Samples, sample) })
}

// query asks for the age first, so that the values are no older than it says.
func (r Reader) query(ctx context.Context, check *assert.Metric) ([]history.Series, time.Duration, error) {
	age, ageErr := r.age(ctx, check)
	vector, err := r.Read(ctx, check)
	var found []history.Series
	for _, series := range vector {
		name := cmp.Or(string(series.Metric[model.MetricNameLabel]), summedMetric(check.PromQL))
		found = append(found, history.Series{Labels: series.Metric.String(), Value: series.Value.String(), Counter: namedAsCounter(name)})
	}
	return found, age, cmp.Or(err, ageErr)
}

// Read evaluates the PromQL of a check.
func (r Reader) Read(ctx context.Context, check *assert.Metric) (model.Vector, error) {
	headers := check.Headers
	if check.URL == "" && headers == nil {
		headers = r.Servers.Headers
	}
	prometheus, err := Prometheus(r.Client, cmp.Or(check.URL, r.Servers.Prometheus), headers)
	if err != nil {
		return nil, err
	}
	// No time is given, so that Prometheus goes by its own clock.
	value, _, _, err := prometheus.Query(ctx, check.PromQL, time.Time{})
	if err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case *model.Scalar:
		return model.Vector{{Value: value.Value}}, nil
	case model.Vector:
		for _, series := range value {
			if series.Histogram != nil {
				return nil, errors.New("the query gives a histogram, not a number; use histogram_count or histogram_quantile")
			}
		}
		return value, nil
	}
	return nil, fmt.Errorf("the query gives a %v, not an instant vector or a scalar", value.Type())
}

// Prometheus is the API of the server at address.
func Prometheus(client *web.Client, address string, headers map[string]string) (promv1.API, error) {
	connection, err := api.NewClient(api.Config{Address: address, Client: client.With(headers)})
	return promv1.NewAPI(connection), err
}

func (r Reader) scrape(ctx context.Context, check *assert.Metric) ([]history.Series, error) {
	page, err := r.Client.Get(ctx, check.URL, check.Headers)
	if err != nil {
		return nil, err
	}
	defer page.Close()
	return readPage(page, check.Name, check.Labels)
}
