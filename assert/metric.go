package assert

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Metric holds when a scraped or queried value meets a condition.
type Metric struct {
	URL       string            `yaml:"url" doc:"A page of metrics in Prometheus's format; with promql, the Prometheus to ask, by default that of alerts."`
	Name      string            `yaml:"name" doc:"The name of the metric on that page."`
	Labels    map[string]string `yaml:"labels" doc:"Labels that its series must have."`
	Headers   map[string]string `yaml:"headers" doc:"Headers to send when reading it."`
	PromQL    string            `yaml:"promql" doc:"A query, in place of name and labels."`
	Equals    *float64          `yaml:"equals" chaos:"signed" doc:"The value must be this."`
	Above     *float64          `yaml:"above" chaos:"signed" doc:"The value must be greater than this."`
	Below     *float64          `yaml:"below" chaos:"signed" doc:"The value must be less than this."`
	Increases bool              `yaml:"increases" doc:"The value must rise during the phase."`
	Always    bool              `yaml:"always" doc:"The condition must hold throughout the phase, not just at some time."`
	Within    time.Duration     `yaml:"within" chaos:"positive" doc:"Look only this far from the start of the phase."`
	Window    `yaml:",inline"`
}

func (*Metric) name() string { return "metric" }

func (*Metric) traits() traits { return traits{longRun: onOutline} }

func (c *Metric) subject() string {
	if c.PromQL != "" || len(c.Labels) == 0 {
		return c.PromQL + c.Name
	}
	return c.Name + labelText(c.Labels)
}

func labelText(labels map[string]string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, fmt.Sprintf("%s=%q", name, labels[name]))
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

// Key identifies what is read, for [history.Sample]. It leaves out the URL's user and query, which may be credentials.
func (c *Metric) Key() string {
	place, err := url.Parse(c.URL)
	if err != nil || c.URL == "" {
		return c.subject()
	}
	return c.subject() + " at " + place.Host + place.Path
}

// Validate refuses a check without one source and a condition that can be met.
func (c *Metric) Validate() error {
	compares := c.Equals != nil || c.Above != nil || c.Below != nil
	switch {
	case c.PromQL != "" && (c.Name != "" || len(c.Labels) > 0):
		return errors.New("give either promql, or url with name and labels")
	case c.PromQL == "" && (c.URL == "" || c.Name == ""):
		return errors.New("give url and name, or promql")
	case c.URL != "" && !strings.HasPrefix(c.URL, "http://") && !strings.HasPrefix(c.URL, "https://"):
		return errors.New("url must start with http:// or https://")
	case !compares && !c.Increases:
		return errors.New("give equals, above, below or increases")
	case c.Increases && c.Always:
		return errors.New("increases compares the phase's readings with its start, so it cannot go with always")
	case c.Equals != nil && (c.Above != nil || c.Below != nil):
		return errors.New("equals cannot go with above or below")
	case c.Above != nil && c.Below != nil && *c.Above >= *c.Below:
		return fmt.Errorf("no value is above %v and below %v", *c.Above, *c.Below)
	case slices.ContainsFunc([]*float64{c.Equals, c.Above, c.Below}, func(v *float64) bool { return v != nil && math.IsNaN(*v) }):
		return errors.New("no value compares with NaN")
	}
	return nil
}
