package assert

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func TestMetric(t *testing.T) {
	one, five := new(1.0), new(5.0)
	// Readings are 500 ms apart, the first before the phase: "-" has no series, "!" failed, and "1,0" has two series.
	for name, c := range map[string]struct {
		check    Metric
		readings string
		verdict  Verdict
		phrase   string
	}{
		"at some time":            {Metric{Equals: one}, "0 0 0 1 0 0 0", Pass, "was 1 after 1"},
		"only before the phase":   {Metric{Equals: one}, "1 0 0 0 0 0 0", Fail, "never equal to 1"},
		"too late":                {Metric{Equals: one, Within: time.Second}, "0 0 0 0 0 1 1", Fail, "never"},
		"while it was not read":   {Metric{Equals: one}, "0 0 ! ! ! 0 0", Inconclusive, "refused"},
		"no such series":          {Metric{Above: one}, "- - - - - - -", Fail, "No series"},
		"absent is not zero":      {Metric{Below: one}, "- - - - - - -", Inconclusive, "not 0"},
		"NaN is not below":        {Metric{Below: one}, "NaN NaN NaN NaN NaN NaN NaN", Inconclusive, "not 0"},
		"series disagree":         {Metric{Below: five}, "0,9 0,9 0,9 0,9 0,9 0,9 0,9", Inconclusive, "Choose one"},
		"always":                  {Metric{Below: five, Always: true}, "9 1 2 3 4 3 2", Pass, "all 6 readings"},
		"not always":              {Metric{Below: five, Always: true}, "0 1 2 3,7 4 3 2", Fail, "was 7"},
		"always, with a gap":      {Metric{Below: five, Always: true}, "0 1 - - - 3 2", Inconclusive, "no series matched"},
		"increases":               {Metric{Increases: true}, "3 4 4 4 4 4 4", Pass, "was 4"},
		"appears with its event":  {Metric{Increases: true}, "- - - 1 1 1 1", Pass, ""},
		"stays":                   {Metric{Increases: true}, "3 3 2 3 3 3 3", Fail, "never higher"},
		"no reading of its start": {Metric{Increases: true}, "! 3 3 3 3 3 3", Fail, "never higher"},
		"not recorded":            {Metric{Equals: one}, "", Inconclusive, "no reading"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().failingPhase()
			c.check.PromQL = "state"
			for i, reading := range strings.Fields(c.readings) {
				at := time.Duration(i)*500*ms - 400*ms
				sample := history.Sample{Query: "state", Span: s.span(at, at+ms)}
				switch reading {
				case "!":
					sample.Error = "connection refused"
				case "-":
				default:
					for n, value := range strings.Split(reading, ",") {
						sample.Series = append(sample.Series, history.Series{Labels: "state" + strconv.Itoa(n), Value: value})
					}
				}
				s.Samples = append(s.Samples, sample)
			}
			s.want(t, &c.check, c.verdict, c.phrase)
		})
	}
}
