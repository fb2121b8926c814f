package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/historytest"
)

func outage() Scenario {
	h := historytest.Outage(100)
	s := Summarize("shop.yaml", h, historytest.Judged(h))
	s.Rerun = "chaos run shop.yaml --seed 7"
	return s
}

func hostile() Scenario {
	const text = historytest.Hostile
	return Scenario{Name: text, File: "a,b:c.yaml", Verdict: assert.Fail, Rerun: "```\n" + text, Checks: []assert.Result{
		{Phase: text, Check: "responses", Subject: text, Verdict: assert.Fail, Message: text, Line: 3},
	}}
}

func TestVerdictIsTheWorst(t *testing.T) {
	for want, verdicts := range map[assert.Verdict][][]assert.Verdict{
		assert.Pass:         {{assert.Pass, assert.Pass}},
		assert.Inconclusive: {{}, {assert.Pass, assert.Inconclusive}, {assert.Pass, ""}},
		assert.Fail:         {{assert.Inconclusive, assert.Fail, assert.Pass}},
	} {
		for _, list := range verdicts {
			var scenarios []Scenario
			for _, v := range list {
				scenarios = append(scenarios, Scenario{Verdict: v})
			}
			if got := New(scenarios...).Verdict; got != want {
				t.Errorf("%v gave %s", list, got)
			}
		}
	}
}

func TestSummarizeSumsUpPhases(t *testing.T) {
	want := Phase{Name: "outage", StartMS: 2000, DurationMS: 4000, Injected: []string{"payments: hang"},
		Requests: 40, Errors: 40, P50MS: 1000, P99MS: 1000, Calls: map[string]int{"payments": 40}}
	if got := outage().Phases[1]; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestParseJSON(t *testing.T) {
	var whole bytes.Buffer
	if err := New(outage()).WriteJSON(&whole); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		whole.String():                    "",
		whole.String()[:200]:              "not a whole report",
		`{"version": 2, "scenarios": {}}`: "upgrade chaos",
		`{"chaos_history": 1}`:            "not a report",
	} {
		r, err := ParseJSON("report.json", []byte(text))
		if want == "" && (err != nil || r.Scenarios[0].Checks[2].Measured["timeout_ms"] != 1000) ||
			want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.40q: %v, want %q", text, err, want)
		}
	}
}

// Never write the fixture again: it stands for the reports that users have stored.
func TestVersion1AlwaysLoads(t *testing.T) {
	const path = "../../testdata/version1/report.json"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := ParseJSON(path, text)
	if err != nil {
		t.Fatal(err)
	}
	if check := r.Scenarios[0].Checks[1]; r.Verdict != assert.Fail || check.Check != "timeout_fires" || check.Measured["stalled"] != 21 {
		t.Errorf("report = %+v", r)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&Report{}); err != nil {
		t.Errorf("a field was renamed or removed: %v", err)
	}
}

func TestJUnit(t *testing.T) {
	var b bytes.Buffer
	twice := outage()
	twice.Checks = append(twice.Checks, twice.Checks[0])
	if err := New(outage(), twice, hostile(), NotRun("x.yaml", "x.yaml", Invalid, "bad key")).WriteJUnit(&b); err != nil {
		t.Fatal(err)
	}
	var got junitSuites
	if err := xml.Unmarshal(b.Bytes(), &got); err != nil {
		t.Fatal(err)
	}
	if want := (junitCounts{Tests: 9, Failures: 3, Errors: 3, Time: 20}); got.junitCounts != want {
		t.Errorf("counts = %+v, want %+v", got.junitCounts, want)
	}
	cases := got.Suites[0].Cases
	if cases[0].Failure != nil || cases[0].Error != nil || cases[1].Error == nil || got.Suites[3].Cases[0].Error == nil {
		t.Errorf("only a pass may be green:\n%s", &b)
	}
	if want := "Gave up after 1s, not within 600ms.\nAt shop.yaml:21\nRepeat with: chaos run shop.yaml --seed 7"; cases[2].Failure.Text != want {
		t.Errorf("failure = %q, want %q", cases[2].Failure.Text, want)
	}
	if text := got.Suites[2].Cases[0].Failure.Text; !strings.HasPrefix(text, "<script>alert(1)</script><img src=x> ]]>") {
		t.Errorf("text did not survive: %q", text)
	}
	seen := map[string]bool{}
	for _, suite := range got.Suites {
		for _, c := range suite.Cases {
			if seen[c.Classname+c.Name] || strings.Count(c.Classname, ".") != 1 {
				t.Errorf("%s %s is repeated, or its class would be split", c.Classname, c.Name)
			}
			seen[c.Classname+c.Name] = true
		}
	}
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	var b strings.Builder
	if err := New(hostile()).WriteMarkdown(&b); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(b.String()) {
		if strings.HasPrefix(line, "    ") { // code
			continue
		}
		for _, markup := range []string{"<script", "<img", " `a", " [b", "://", "@d", "\x1b", "\r"} {
			if strings.Contains(line, markup) {
				t.Errorf("%q is live in %q", markup, line)
			}
		}
		if bars := strings.Count(line, "|") - strings.Count(line, `\|`); line[0] == '|' && bars != 5 {
			t.Errorf("%d bars in %q", bars, line)
		}
	}
}

func TestStepSummaryStaysUnderGitHubsLimit(t *testing.T) {
	passed := Scenario{Name: "fine", Verdict: assert.Pass, Checks: []assert.Result{{Verdict: assert.Pass, Message: strings.Repeat("x", 1000)}}}
	r := New(append(slices.Repeat([]Scenario{passed}, 700), outage())...)
	path := filepath.Join(t.TempDir(), "summary")
	for range 3 {
		if err := r.AppendStepSummary(path); err != nil {
			t.Fatal(err)
		}
	}
	text, _ := os.ReadFile(path)
	if len(text) > 1<<20 || bytes.Count(text, []byte("not within 600ms")) < 2 || !bytes.Contains(text, []byte("left out for size")) {
		t.Errorf("%d bytes, or the failure was left out", len(text))
	}
}

func TestAnnotations(t *testing.T) {
	workspace, _ := filepath.Abs("..")
	var b strings.Builder
	New(outage(), outage()).WriteAnnotations(&b, workspace)
	want := "::error file=report/shop.yaml,line=21,title=fail outage%3A timeout_fires payments (Checkout)::" +
		"Gave up after 1s, not within 600ms.%0AAt shop.yaml:21%0ARepeat with: chaos run shop.yaml --seed 7\n" +
		"::error file=report/shop.yaml,line=20,title=inconclusive outage%3A alert_fires Other (Checkout)::" +
		"Inconclusive: No source answered.%0AAt shop.yaml:20%0ARepeat with: chaos run shop.yaml --seed 7\n"
	if b.String() != want {
		t.Errorf("got\n%swant\n%s", &b, want)
	}

	b.Reset()
	New(hostile()).WriteAnnotations(&b, "")
	got := b.String()
	if !strings.HasPrefix(got, "::error file=a%2Cb%3Ac.yaml,line=3,") || strings.Count(got, "\n") != 1 ||
		strings.ContainsAny(got, "\r\x1b") || strings.Contains(got, "##[") || !strings.Contains(got, "100%25") {
		t.Errorf("got %q", got)
	}
}

func TestGroups(t *testing.T) {
	passed := Scenario{Name: "Checkout", File: "shop.yaml", Verdict: assert.Pass}
	other := Scenario{Name: "Other", Verdict: assert.Pass, Ending: history.Completed}
	groups := New(other, passed, outage()).Groups()
	if len(groups) != 2 || !groups[0].Flaky() || groups[0].Problem.Check != "timeout_fires" || groups[1].Problem != nil {
		t.Errorf("groups = %+v", groups)
	}
}
