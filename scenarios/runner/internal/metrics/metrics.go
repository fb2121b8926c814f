// Package metrics reads values from metrics pages and from Prometheus.
package metrics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/web"
)

// Interval is the time between two readings of a metric.
const Interval = 100 * time.Millisecond

const maxSeries = 200

// Reader reads metrics. Its Servers are the scenario's `alerts` settings, which name the default Prometheus.
type Reader struct {
	Client  *web.Client
	Servers scenarios.Alerts
}

// Record takes one reading of what a check asks about.
func (r Reader) Record(ctx context.Context, recorder *record.Recorder, check *assert.Metric) {
	sample := history.Sample{Query: recorder.Redact(check.Key()), Span: history.Span{Start: recorder.Now()}}
	vector, err := r.Read(ctx, check)
	if ctx.Err() != nil {
		return
	}
	if err == nil && len(vector) > maxSeries {
		vector, err = nil, fmt.Errorf("%d series match, and the limit is %d; add labels or aggregate them", len(vector), maxSeries)
	}
	if sample.End = recorder.Now(); err != nil {
		sample.Error = recorder.Redact(err.Error())
	}
	for _, series := range vector {
		sample.Series = append(sample.Series, history.Series{Labels: recorder.Redact(series.Metric.String()), Value: series.Value.String()})
	}
	recorder.Update(func(h *history.History) { h.Samples = append(h.Samples, sample) })
}

// Read returns the series that a check selects.
func (r Reader) Read(ctx context.Context, check *assert.Metric) (model.Vector, error) {
	if check.PromQL == "" {
		return r.scrape(ctx, check)
	}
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

func (r Reader) scrape(ctx context.Context, check *assert.Metric) (model.Vector, error) {
	page, err := r.Client.Get(ctx, check.URL, check.Headers)
	if err != nil {
		return nil, err
	}
	defer page.Close()
	decoder := expfmt.SampleDecoder{Dec: expfmt.NewDecoder(page, expfmt.NewFormat(expfmt.TypeTextPlain)), Opts: &expfmt.DecodeOptions{}}
	var selected model.Vector
	for {
		var family model.Vector
		if err := decoder.Decode(&family); errors.Is(err, io.EOF) {
			return selected, nil
		} else if err != nil {
			return nil, err
		}
		for _, series := range family {
			if selects(check, series.Metric) {
				selected = append(selected, series)
			}
		}
	}
}

func selects(check *assert.Metric, series model.Metric) bool {
	for name, value := range check.Labels {
		if string(series[model.LabelName(name)]) != value {
			return false
		}
	}
	return string(series[model.MetricNameLabel]) == check.Name
}
