package scenarios

import (
	"errors"
	"time"
)

// Guard ends a run early. Exactly one of ErrorRate, P99 and PromQL is set.
type Guard struct {
	ErrorRate *Share        `yaml:"error_rate" doc:"Abort when more than this share of requests fails, as 0.3 or 30%."`
	P99       time.Duration `yaml:"p99" chaos:"positive" doc:"Abort when the 99th percentile of latency is above this."`
	PromQL    string        `yaml:"promql" doc:"Abort when this query gives any series, as an alerting rule does, unless above or below is given."`
	Above     *float64      `yaml:"above" chaos:"signed" doc:"Abort when the query gives a value above this."`
	Below     *float64      `yaml:"below" chaos:"signed" doc:"Abort when the query gives a value below this."`
	Traffic   string        `yaml:"traffic" chaos:"ref=traffic" doc:"Watch only this traffic. The default is all."`
	Window    time.Duration `yaml:"window" chaos:"positive" doc:"How far back error_rate and p99 look. The default is 5s."`
}

// validate requires one condition that can trip.
func (g Guard) validate() error {
	switch {
	case count(g.ErrorRate != nil, g.P99 > 0, g.PromQL != "") != 1:
		return errors.New("a guard needs exactly one of error_rate, p99 and promql; list one guard for each")
	case g.ErrorRate != nil && *g.ErrorRate == 1:
		return errors.New("error_rate can never be above 100%, so this guard would never trip; 1% is written 1% or 0.01")
	case g.PromQL == "" && (g.Above != nil || g.Below != nil):
		return errors.New("above and below go only with promql")
	case g.PromQL != "" && g.Traffic != "":
		return errors.New("traffic goes only with error_rate or p99")
	case g.PromQL != "" && g.Window > 0:
		return errors.New("window goes only with error_rate or p99; put the range in the query")
	}
	return nil
}
