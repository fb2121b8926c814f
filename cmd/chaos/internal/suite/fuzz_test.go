package suite

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/chaos/chaos/cmd/chaos/internal/report/htmlreport"
	"github.com/chaos/chaos/cmd/chaos/internal/saved"
)

// The input is an edit of the fixture, since random bytes would never get past the reader.
func FuzzAnEditedHistoryIsRefusedOrJudged(f *testing.F) {
	fixture, err := os.ReadFile("../../testdata/version1/history.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	for _, edit := range [][2]string{
		{"", ""}, {`"start":`, `"start":-`}, {`"end":`, `"end":-`}, {`"due":`, `"due":9`}, {`"end":`, `"x":`}, {`"traffic":"`, `"traffic":"x`},
		{`"phases":`, `"x":`}, {`"proxies":`, `"x":`}, {`"proxy":"`, `"proxy":"x`}, {`"outcome":"`, `"outcome":"x`}, {`"id":1,`, `"id":7,`},
	} {
		f.Add(edit[0], edit[1])
	}
	f.Fuzz(func(t *testing.T, old, replacement string) {
		if strings.Contains(replacement, "extends") {
			return // it would read whatever file the input names
		}
		for run, err := range saved.Read(bytes.NewReader(bytes.ReplaceAll(fixture, []byte(old), []byte(replacement)))) {
			if err != nil {
				return
			}
			outcome, err := Rejudge(run)
			if err != nil {
				return
			}
			if _, err := htmlreport.NewSection(0, outcome.Result, run.History); err != nil || outcome.Result.Verdict == "" {
				t.Fatalf("verdict %q, error %v", outcome.Result.Verdict, err)
			}
		}
	})
}
