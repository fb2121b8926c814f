package gates

import (
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert/audit"
)

func TestAFallbackDoesNotPassForTheRealAnswer(t *testing.T) {
	for name, test := range map[string]struct {
		fallback audit.Fallback
		want     string
	}{
		"a text":              {audit.Fallback{Statuses: []int{200}, Contains: "resting"}, "not_contains: resting"},
		"a missing text":      {audit.Fallback{Statuses: []int{200}, NotContains: "offers"}, "{contains: offers"},
		"JSON":                {audit.Fallback{Statuses: []int{200}, JSON: []byte(`{"price": "on request"}`)}, "on request"},
		"a status of its own": {audit.Fallback{Statuses: []int{202}, Contains: "queued"}, ""},
	} {
		s := subject{Use: audit.Use{Healthy: audit.Healthy{Statuses: []int{200}}, Fallback: &test.fallback}}
		checks := s.users(audit.Reaction{Requests: 12, Status: 200})
		i := slices.IndexFunc(checks, func(c *check) bool { return strings.Contains(c.text, "contains") })
		if (i >= 0) != (test.want != "") || i >= 0 && !strings.Contains(checks[i].text, test.want) {
			t.Errorf("%s: the check on the body is number %d of %d, want one with %q", name, i, len(checks), test.want)
		}
	}
}

func TestAGateNeedsACheckThatIsNoGap(t *testing.T) {
	gap := phase{checks: []*check{{text: "no_duplicate_writes", gap: true}}}
	if (Scenario{phases: []phase{{}, gap}}).canPass() {
		t.Error("a gate whose only check is commented out would always be inconclusive")
	}
	if !(Scenario{phases: []phase{{checks: []*check{{text: "responses"}}}, gap}}).canPass() {
		t.Error("a check of the baseline is enough to pass")
	}
}
