package audit

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// The fixture stands for the reports that users have stored, so it must never change.
func version1(t *testing.T) (Report, []byte) {
	t.Helper()
	data, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	r, err := Parse("version1.json", data)
	if err != nil {
		t.Fatal(err)
	}
	return r, data
}

func TestVersion1LosesNothing(t *testing.T) {
	r, stored := version1(t)
	var written bytes.Buffer
	if err := r.WriteJSON(&written); err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(stored)) {
		if line = strings.TrimRight(line, ",\n"); !strings.Contains(written.String(), line) {
			t.Errorf("no longer written: %s", line)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "kind": "audit", "dependencies": {}}`: "upgrade chaos",
		`{"version": 1, "kind": "audit", "depend`:             "not a whole report",
		`{"version": 1, "verdict": "pass"}`:                   "not a report from chaos audit",
	} {
		if _, err := Parse("a.json", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestRowsSayOnlyWhatWasSeen(t *testing.T) {
	r, _ := version1(t)
	payments, stock := r.Dependencies[0], r.Dependencies[1]
	for _, c := range []struct {
		use   Use
		label string
		want  string
	}{
		{payments.Uses[0], "Dependence", "soft: requests were served despite 503s, resets and hangs"},
		{payments.Uses[0], "Timeout", "400ms (healthy p99"},
		{payments.Uses[0], "Breaker", "opens after 5 failed calls in a row"},
		{payments.Uses[0], "Breaking latency", "broke at 400ms; held at 370ms"},
		{stock.Uses[0], "Dependence", "hard: requests fail on 503s"},
		{stock.Uses[0], "Timeout", "not seen within 3s"},
		{stock.Uses[0], "Breaker", "not seen within 4.91s of 503s (360 calls)"},
		{stock.Uses[0], "Concurrency", "no limit seen within 64 calls"},
		{Use{}, "Dependence", "not measured"},
		{Use{}, "Timeout", "not measured"},
		{Use{}, "Breaker", "not measured"},
	} {
		facts := payments.Rows(c.use)
		if i := slices.IndexFunc(facts, func(f Row) bool { return f.Label == c.label }); i < 0 || !strings.HasPrefix(facts[i].Text, c.want) {
			t.Errorf("want %s: %s, got %v", c.label, c.want, facts)
		}
	}
}

func ids(r Report) (all []string) {
	for _, f := range r.find() {
		all = append(all, f.ID)
	}
	return all
}

func TestFindingsAreRanked(t *testing.T) {
	r, _ := version1(t)
	want := []string{"no_timeout", "hard_dependency", "retry_storm", "no_backoff", "fails_as_pair", "no_limit"}
	if got := ids(r); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := ids(Report{Dependencies: []Dependency{{Uses: []Use{{}}}}}); got != nil {
		t.Errorf("experiments that were not made gave %v", got)
	}
}

func TestEachWeaknessIsFoundAlone(t *testing.T) {
	reaction := func(u *Use, fault Fault) *Reaction {
		return &u.Reactions[slices.IndexFunc(u.Reactions, func(r Reaction) bool { return r.Fault == fault })]
	}
	for id, weaken := range map[string]func(*Use){
		"not_recovered":       func(u *Use) { u.Recovery.Seen = false },
		"duplicate_writes":    func(u *Use) { reaction(u, LostReply).Duplicates = 2 },
		"breaker_counts_404":  func(u *Use) { reaction(u, NotFound).StoppedAfter = 5 },
		"breaker_ignores_503": func(u *Use) { u.Breaker.Withstood = []Streak{{Fault: Unavailable, Calls: 120, Requests: 120}} },
		"partial_fallback":    func(u *Use) { reaction(u, NotFound).Status = 500 },
		"leaks_calls":         func(u *Use) { u.Timeout.Released = false },
		"ignores_retry_after": func(u *Use) { reaction(u, Throttled).Pause = Duration(60 * time.Millisecond) },
		"retries_404":         func(u *Use) { reaction(u, NotFound).Attempts = 3 },
		"fails_when_slow":     func(u *Use) { reaction(u, Slow).Failed = 3 },
		"tight_timeout":       func(u *Use) { u.Healthy.CallP99 = Duration(300 * time.Millisecond) },
		"loose_timeout":       func(u *Use) { u.Timeout.After = Duration(30 * time.Second) },
	} {
		r, _ := version1(t)
		r.Dependencies, r.Pairs = r.Dependencies[:1], nil
		r.Dependencies[0].Stub = false
		weaken(&r.Dependencies[0].Uses[0])
		if got := ids(r); !slices.Equal(got, []string{id}) {
			t.Errorf("got %v, want %s", got, id)
		}
	}
}
