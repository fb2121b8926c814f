package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func TestLog(t *testing.T) {
	for name, c := range map[string]struct {
		contains string
		printed  []time.Duration
		verdict  Verdict
		phrase   string
	}{
		"in time":         {"open", []time.Duration{500 * ms}, Pass, "after 500ms"},
		"late":            {"open", []time.Duration{2 * time.Second}, Fail, "should have within 1s"},
		"never":           {"open", nil, Fail, "no line"},
		"in the baseline": {"open", []time.Duration{-500 * ms, 500 * ms}, Inconclusive, "baseline"},
		"not looked for":  {"closed", []time.Duration{500 * ms}, Inconclusive, "did not look"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().failingPhase()
			s.Logs = []history.LogWatch{{Service: "shop", Contains: "open"}}
			for _, at := range c.printed {
				s.Logs[0].Lines = append(s.Logs[0].Lines, history.LogLine{At: s.at(at)})
			}
			s.want(t, &Log{Service: "shop", Contains: c.contains, Within: time.Second}, c.verdict, c.phrase)
		})
	}
}
