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

func TestACounterThatRestarts(t *testing.T) {
	for name, c := range map[string]struct {
		series  history.Series
		values  string
		verdict Verdict
	}{
		"it counts again":  {history.Series{Labels: "n", Counter: true}, "90 90 3 3 3 3 3", Pass},
		"it stays at 0":    {history.Series{Labels: "n", Counter: true}, "90 90 0 0 0 0 0", Fail},
		"a gauge falls":    {history.Series{Labels: "n"}, "90 90 3 4 4 4 4", Fail},
		"a sum falls":      {history.Series{Labels: "{}", Counter: true}, "90 90 3 3 3 3 3", Inconclusive},
		"a sum then rises": {history.Series{Labels: "{}", Counter: true}, "90 90 3 4 4 4 4", Pass},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().failingPhase()
			for i, value := range strings.Fields(c.values) {
				at := time.Duration(i)*500*ms - 400*ms
				c.series.Value = value
				s.Samples = append(s.Samples, history.Sample{Query: "n", Span: s.span(at, at+ms), Series: []history.Series{c.series}})
			}
			s.want(t, &Metric{PromQL: "n", Increases: true}, c.verdict)
		})
	}
}

func TestOnlyScrapesInThePhaseCount(t *testing.T) {
	const long = -9 * time.Second
	always, rises := Metric{Below: new(5.0), Always: true}, Metric{Increases: true}
	type scrapes = map[time.Duration]string
	for name, c := range map[string]struct {
		check   Metric
		scrapes scrapes
		verdict Verdict
		phrase  string
	}{
		"always, without one":       {always, scrapes{long: "0"}, Inconclusive, "No sample is from the phase"},
		"sometime, without one":     {Metric{Below: new(5.0)}, scrapes{long: "0"}, Inconclusive, "No sample is from the phase"},
		"never, without one":        {Metric{Above: new(5.0)}, scrapes{long: "0"}, Inconclusive, "No sample is from the phase"},
		"one at the very start":     {always, scrapes{long: "0", 10 * ms: "0"}, Inconclusive, "in the last"},
		"one late in the phase":     {always, scrapes{long: "9", 2 * time.Second: "0"}, Pass, ""},
		"an early one is enough":    {always, scrapes{long: "0", 10 * ms: "9"}, Fail, "was 9"},
		"a rise across the start":   {rises, scrapes{long: "0", time.Second: "1"}, Inconclusive, "earlier one"},
		"a rise from a late scrape": {rises, scrapes{long: "0", -700 * ms: "0", time.Second: "1"}, Pass, ""},
		"a rise within the phase":   {rises, scrapes{long: "0", time.Second: "1", 2 * time.Second: "2"}, Pass, "was 2"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().phase("earlier", 10*time.Second, "latency").failingPhase()
			for at := -400 * ms; at < 3*time.Second; at += 100 * ms {
				last := long
				for scraped := range c.scrapes {
					if scraped < at {
						last = max(last, scraped)
					}
				}
				s.Samples = append(s.Samples, history.Sample{Query: "n", Span: s.span(at, at+ms), Age: at - last, Series: []history.Series{{Value: c.scrapes[last]}}})
			}
			c.check.PromQL = "n"
			s.want(t, &c.check, c.verdict, c.phrase)
		})
	}
}

func TestEachVariantReadsItsOwn(t *testing.T) {
	check := func(query string, value float64) *Metric {
		return &Metric{URL: "http://shop/metrics?" + query, Name: "n", Equals: &value, Always: true}
	}
	s := newStory().failingPhase()
	for at := 100 * ms; at < 3*time.Second; at += 500 * ms {
		for value, query := range []string{"shard=a&key=x", "shard=b&key=x", "shard=b&key=y"} {
			c := check(query, 0)
			s.Samples = append(s.Samples, history.Sample{Query: c.Key(), Variant: c.Variant(), Span: s.span(at, at+ms), Series: []history.Series{{Value: strconv.Itoa(value)}}})
		}
	}
	s.want(t, check("shard=b&key=x", 1), Pass)
	s.want(t, check("shard=b&key=y", 1), Fail, "was 2")
	s.want(t, check("shard=c&key=x", 0), Inconclusive, "no reading")
	s.want(t, check("shard=a&key=REDACTED", 0), Pass)
	s.want(t, check("shard=b&key=REDACTED", 1), Inconclusive, "only in a secret")
}
