package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/historytest"
)

func write(t testing.TB, runs ...Run) string {
	t.Helper()
	var b bytes.Buffer
	w := NewWriter(&b)
	for _, run := range runs {
		w.Add(run)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func read(text string) ([]Run, error) {
	var runs []Run
	for run, err := range Read(strings.NewReader(text)) {
		if err != nil {
			return runs, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func TestRoundTrip(t *testing.T) {
	h := historytest.Outage(50)
	h.Requests[49] = history.Request{ID: 50, Traffic: "checkout", Outcome: history.Pending}
	h.Calls[0].BodyHash = 1<<64 - 1
	h.Requests[0].Response.Body, h.Requests[0].Response.Screenshot = historytest.Hostile, []byte{0xff, 0xd8}
	want := []Run{
		{Path: "a.yaml", Source: "name: a\n", Places: []Place{{"_base.yaml", 3}}, Repeat: 1, Rerun: "chaos run a.yaml", History: h},
		{Path: "b.yaml", History: historytest.Outage(5)},
		{Path: "c.yaml", History: &history.History{Ending: history.SetupFailed}},
	}
	text := write(t, want...)
	for _, form := range []string{text, "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")} {
		got, err := read(form)
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("error %v, or the runs changed", err)
		}
		if h := got[0].History; h.Requests[0].Response != h.Requests[1].Response || h.Calls[0].Head != h.Calls[49].Head {
			t.Error("shared records were copied")
		}
	}
	if n := strings.Count(text, "/charge"); n != 2 {
		t.Errorf("the head of two runs was written %d times", n)
	}
}

// A field that was renamed would otherwise be dropped from old files in silence.
func TestEveryFieldOfVersion1IsKnown(t *testing.T) {
	text, err := os.ReadFile("../../testdata/version1/history.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	_, records, _ := strings.Cut(string(text), "\n")
	decoder := json.NewDecoder(strings.NewReader(records))
	decoder.DisallowUnknownFields()
	for decoder.More() {
		if err := decoder.Decode(&record{}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEveryCutIsRefused(t *testing.T) {
	text := write(t, Run{History: historytest.Outage(3)})
	for length := range len(text) - 1 { // all but the last line feed
		want := "cut short"
		if length < strings.Index(text, "\n") {
			want = "not a history"
		}
		if _, err := read(text[:length]); err == nil || !strings.Contains(err.Error(), want) {
			t.Fatalf("cut to %d bytes: %v", length, err)
		}
	}
}

func TestEveryLostLineIsRefused(t *testing.T) {
	text := write(t, Run{History: historytest.Outage(5)}, Run{History: &history.History{}})
	for line := range strings.Lines(text) {
		if _, err := read(strings.Replace(text, line, "", 1)); err == nil {
			t.Errorf("accepted without %s", line)
		}
	}
}

func TestBadFiles(t *testing.T) {
	good := write(t, Run{History: historytest.Outage(5)})
	for want, text := range map[string]string{
		"version 2, and this chaos reads up to version 1": strings.Replace(good, `"chaos_history":1`, `"chaos_history":2`, 1),
		"not a history":                     `{"version": 1, "verdict": "pass"}`,
		"more after the end mark":           good + good,
		"damaged at line 3":                 strings.Replace(good, `{"response":`, `{response:`, 1),
		"names a request or a fault":        strings.Replace(good, `"faults":[1]`, `"faults":[2]`, 1),
		"requests, calls or samples are mi": strings.Replace(good, `"calls":5`, `"calls":-1`, 1),
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

func TestWriteErrorIsReported(t *testing.T) {
	for _, requests := range []int{1, 2000} {
		w := NewWriter(fullDisk{})
		w.Add(Run{History: historytest.Outage(requests)})
		if err := w.Close(); !errors.Is(err, syscall.ENOSPC) {
			t.Errorf("%d requests: %v", requests, err)
		}
	}
}

func BenchmarkMillionRequests(b *testing.B) {
	run := Run{History: historytest.Outage(1_000_000)}
	text := write(b, run)
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			write(b, run)
		}
		b.ReportMetric(float64(len(text))/1e6, "MB")
	})
	b.Run("read", func(b *testing.B) {
		for b.Loop() {
			if _, err := read(text); err != nil {
				b.Fatal(err)
			}
		}
	})
}
