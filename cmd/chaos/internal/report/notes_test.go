package report

import (
	"io"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
)

func TestReportsSayWhenRecoveryWasNotChecked(t *testing.T) {
	outage, after := history.Phase{Name: "outage"}, history.Phase{Name: "after"}
	hang := []history.Fault{{ID: 1, Phase: "outage", Proxy: "db", Description: "hang"}}
	kill := []history.Action{{Phase: "outage", Kind: "kill", Subject: "db"}}
	for name, test := range map[string]struct {
		history.History
		phase, check, note string
	}{
		"it ends in a fault":            {history.History{Phases: []history.Phase{outage}, Faults: hang}, "outage", "responses", "ends in a fault"},
		"it ends in a kill":             {history.History{Phases: []history.Phase{outage}, Actions: kill}, "outage", "responses", "ends in a fault"},
		"it recovers from the kill":     {history.History{Phases: []history.Phase{outage}, Actions: kill}, "outage", "recovers", ""},
		"the killed service stays down": {history.History{Phases: []history.Phase{outage, after}, Actions: kill}, "after", "responses", "ends in a fault"},
		"it is started again":           {history.History{Phases: []history.Phase{outage, after}, Actions: append(kill, history.Action{Phase: "after", Kind: "start", Subject: "db"})}, "after", "responses", ""},
		"the last phase is empty":       {history.History{Phases: []history.Phase{outage, after}, Faults: hang}, "outage", "responses", "has no checks"},
		"the last phase is checked":     {history.History{Phases: []history.Phase{outage, after}, Faults: hang}, "after", "recovers", ""},
	} {
		t.Run(name, func(t *testing.T) {
			test.Ending = history.Completed
			results := []assert.Result{{Phase: test.phase, Check: test.check, Verdict: assert.Pass}}
			r := New(Summarize("s.yaml", &test.History, assert.Report{Verdict: assert.Pass, Results: results}))
			if r.Verdict != assert.Pass {
				t.Errorf("the verdict is %s", r.Verdict)
			}
			for _, write := range []func(io.Writer) error{r.WriteJSON, r.WriteJUnit, r.WriteMarkdown} {
				var out strings.Builder
				if err := write(&out); err != nil {
					t.Fatal(err)
				}
				noted := strings.Contains(out.String(), "Recovery was not checked")
				if noted != (test.note != "") || !strings.Contains(out.String(), test.note) {
					t.Errorf("want the note %q in:\n%s", test.note, &out)
				}
			}
		})
	}
}

func TestSerialRunIsNotedAndInNoFigures(t *testing.T) {
	ok := &history.Response{Status: 200}
	h := &history.History{
		Ending: history.Completed, End: 50,
		Phases: []history.Phase{{Name: "healthy", Baseline: true, Span: history.Span{Start: 1, End: 10}}},
		SerialRuns: []history.SerialRun{
			{Phase: "outage", Start: 20, Healthy: history.Span{Start: 20, End: 30}, Faulted: history.Span{Start: 30, End: 40}},
			{Phase: "crash", Start: 45, Skipped: "the phase has actions"},
		},
	}
	for _, due := range []history.Time{5, 25, 31, 35} {
		h.Requests = append(h.Requests, history.Request{Due: due, Sent: due, End: due + 1, Outcome: history.Answered, Response: ok})
	}
	s := Summarize("s.yaml", h, assert.Report{})
	if len(s.Phases) != 1 || s.Phases[0].Requests != 1 {
		t.Errorf("phases = %+v", s.Phases)
	}
	if len(s.Notes) != 2 || !strings.Contains(s.Notes[0], "one request at a time (2 in all)") || !strings.Contains(s.Notes[1], "because the phase has actions") {
		t.Errorf("notes = %q", s.Notes)
	}
}
