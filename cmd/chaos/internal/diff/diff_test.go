package diff

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/report"
)

func expect(t *testing.T, got Differences, want string) {
	t.Helper()
	var lines []string
	for _, d := range got {
		lines = append(lines, fmt.Sprintf("%s %s: %s", d.Kind, d.Subject, d.Text))
	}
	if len(lines) != min(len(want), 1) || !strings.HasPrefix(strings.Join(lines, "\n"), want) {
		t.Errorf("got %q, want %q", lines, want)
	}
}

func millis(n int) audit.Duration { return audit.Duration(time.Duration(n) * time.Millisecond) }

func storedAudit(t *testing.T) audit.Report {
	t.Helper()
	s, err := read("../../../../assert/audit/testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	s.audit.Dependencies, s.audit.Pairs, s.audit.Findings = s.audit.Dependencies[:1], nil, nil
	return *s.audit
}

func TestAudits(t *testing.T) {
	for want, change := range map[string]func(*audit.Use){
		"": func(u *audit.Use) {
			u.Timeout.After, u.Recovery.After, u.Healthy.CallP99 = millis(440), millis(1900), millis(40)
			u.Breaker.Cooldown = &audit.Cooldown{Seen: true, After: millis(1290), Low: millis(1280), High: millis(1300)}
			u.Retries = &audit.Retries{Attempts: 2, AtLeast: true}
		},
		"worse payments: timeout 400ms → 30s":                     func(u *audit.Use) { u.Timeout.After = millis(30_000) },
		"changed payments: timeout 400ms → 200ms":                 func(u *audit.Use) { u.Timeout.After = millis(200) },
		"worse payments: timeout 400ms → not seen within 10s":     func(u *audit.Use) { u.Timeout = &audit.Timeout{Samples: 1, After: millis(10_000)} },
		"unknown payments: timeout 400ms → not seen within 100ms": func(u *audit.Use) { u.Timeout = &audit.Timeout{Samples: 1, After: millis(100)} },
		"worse payments: attempts 3 → 5":                          func(u *audit.Use) { u.Retries.Attempts = 5 },
		"worse payments: breaker threshold 5 → 6":                 func(u *audit.Use) { u.Breaker.Threshold = 6 },
		"worse payments: breaker opens after 5 failed calls in a row → not seen within 6s": func(u *audit.Use) {
			u.Breaker = &audit.Breaker{Withstood: []audit.Streak{{Fault: audit.Unavailable, Calls: 120, Requests: 120, Took: millis(6000)}}}
		},
		"worse payments: cooldown 1.22s → no probe seen within 1m30s": func(u *audit.Use) {
			u.Breaker.Cooldown = &audit.Cooldown{After: millis(90_000), Low: millis(90_000)}
		},
		"worse payments: concurrency limit 7 → not seen within 64":  func(u *audit.Use) { u.Limit = &audit.Limit{Calls: 64, Sent: 64} },
		"unknown payments: concurrency limit 7 → not seen within 4": func(u *audit.Use) { u.Limit = &audit.Limit{Calls: 4, Sent: 4} },
		"worse payments: on hangs, users get 200":                   func(u *audit.Use) { u.Reactions[0].Failed = u.Reactions[0].Requests },
	} {
		after := storedAudit(t)
		change(&after.Dependencies[0].Uses[0])
		expect(t, Audits(storedAudit(t), after), want)
	}
}

var leak = audit.Finding{ID: "leaks_calls", Severity: audit.Medium, Dependency: "payments", Traffic: "work", Title: "Calls stay open", Fault: audit.Hang}

func TestAFindingIsNewOnlyIfBothAuditsTriedItsFault(t *testing.T) {
	after := storedAudit(t)
	after.Findings = []audit.Finding{leak}
	expect(t, Audits(storedAudit(t), after), "worse payments, work: new finding: Calls stay open")
	after.Findings[0].Fault = audit.StalledBody
	expect(t, Audits(storedAudit(t), after), "")
}

func TestAnAuditThatSawLessIsNoImprovement(t *testing.T) {
	before, after := storedAudit(t), storedAudit(t)
	before.Findings = []audit.Finding{leak}

	after.Dependencies[0].Uses = nil
	expect(t, Audits(before, after), "unknown payments: not audited for work any more")
	after.Ending = history.Interrupted
	expect(t, Audits(before, after), "unknown after: The audit is incomplete")
}

func TestACrashIsARegression(t *testing.T) {
	after := storedAudit(t)
	after.Ending, after.Findings = history.ServiceDied, []audit.Finding{{ID: "crash", Severity: audit.High, Dependency: "payments"}}
	if got := Audits(storedAudit(t), after); got.Count(Worse) != 1 {
		t.Errorf("got %v", got)
	}
}

func run(verdict assert.Verdict, timeouts ...float64) report.Report {
	var runs []report.Scenario
	for _, timeout := range timeouts {
		runs = append(runs, report.Scenario{Name: "checkout", Checks: []assert.Result{{
			Phase: "outage", Check: "timeout_fires", Subject: "payments", Verdict: verdict, Message: "Why.",
			Measured: map[string]float64{"timeout_ms": timeout, "stalled": timeout},
		}}})
	}
	return report.New(runs...)
}

func TestRuns(t *testing.T) {
	const check = "checkout: outage: timeout_fires payments: "
	expect(t, Runs(run(assert.Pass, 800), run(assert.Pass, 860)), "")
	expect(t, Runs(run(assert.Pass, 800), run(assert.Pass, 810, 3000, 790)), "")
	expect(t, Runs(run(assert.Fail, 800), run(assert.Fail, 800)), "")
	expect(t, Runs(run(assert.Pass, 800), run(assert.Pass, 30_000)), "worse "+check+"timeout 800ms → 30s")
	expect(t, Runs(run(assert.Pass, 800), run(assert.Fail, 800)), "worse "+check+"pass → fail. Why.")
	expect(t, Runs(run(assert.Fail, 800), run(assert.Pass, 800)), "better "+check+"fail → pass")
	expect(t, Runs(run(assert.Pass, 800), run(assert.Inconclusive, 9000)), "unknown "+check+"pass → inconclusive")
	expect(t, Runs(run(assert.Pass), run(assert.Fail, 800)), "worse "+check+"new, fail")
	expect(t, Runs(run(assert.Pass, 800), run(assert.Pass)), "changed "+check+"pass before")
}
