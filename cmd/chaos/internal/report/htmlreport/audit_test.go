package htmlreport

import (
	"html"
	"os"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert/audit"
)

func TestAuditPageHasEveryRowAndFindingAsText(t *testing.T) {
	data, err := os.ReadFile("../../../../../assert/audit/testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	r, err := audit.Parse("version1.json", data)
	if err != nil {
		t.Fatal(err)
	}
	const markup = "<img src=x>"
	use := &r.Dependencies[0].Uses[0]
	use.Reactions[0].Body, use.BreakingPoints[0].Scenario = markup, "name: "+markup
	var page strings.Builder
	if err := (AuditPage{Report: r}).Write(&page); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(page.String(), markup) {
		t.Error("the target's answer became markup")
	}

	want := []string{use.BreakingPoints[0].Scenario, r.Pairs[0].String()}
	for _, fact := range r.Dependencies[0].Rows(*use) {
		want = append(want, fact.Text)
	}
	for _, f := range r.Findings {
		want = append(want, f.Title, f.Evidence, f.Fix)
	}
	for _, text := range want {
		if !strings.Contains(html.UnescapeString(page.String()), text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}
