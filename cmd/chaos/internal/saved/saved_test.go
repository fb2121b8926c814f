package saved

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"reflect"
	"sort"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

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
		run.History = inMemory(run.History)
		runs = append(runs, run)
	}
	return runs, nil
}

func inMemory(archived *history.History) *history.History {
	h := *archived
	h.Archive = nil
	for _, stored := range archived.AllRequests().From(0) {
		request := *stored
		request.Response = request.Response.Whole()
		h.Requests = append(h.Requests, request)
	}
	for _, call := range archived.AllCalls().From(0) {
		h.Calls = append(h.Calls, *call)
	}
	return &h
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
	}
	if n := strings.Count(text, `"body":{`); n > 6 {
		t.Errorf("bodies were written %d times", n)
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
		if err := decoder.Decode(&version1Line{}); err != nil {
			t.Fatal(err)
		}
	}
}

// states are what a run's history is as it goes on.
func states() []*history.History {
	h := &history.History{Name: "soak", Start: time.Unix(1e9, 0).UTC(), Ending: history.Running}
	head := &history.Head{Proxy: "db", Header: http.Header{"Accept": {"*/*"}}}
	holds := func(holds ...history.Hold) *history.Trouble { return &history.Trouble{Faults: []int{1}, Holds: holds} }
	first, second := history.Hold{Span: history.Span{Start: 2, End: 3}, Released: true}, history.Hold{Span: history.Span{Start: 4}}
	var all []*history.History
	for _, step := range []func(){
		func() { h.Values = map[string]string{"run.id": "7"} },
		func() {
			h.Phases, h.Faults = []history.Phase{{Name: "outage", Unfinished: true}}, []history.Fault{{ID: 1}}
			h.Requests = []history.Request{{ID: 1, Outcome: history.Pending}}
			h.Calls = []history.Call{{Head: head, Outcome: history.CallOpen, Trouble: holds(first, second)}}
			h.Logs, h.Audit = []history.LogWatch{{Service: "shop"}}, &history.Audit{}
		},
		func() {
			h.Requests[0] = history.Request{ID: 1, Outcome: history.Answered, Response: &history.Response{Status: 200, Body: "ok"}}
			second.End = 5
			h.Calls[0].Trouble = holds(first, second)
			h.Logs[0].Lines, h.Audit.Notes = []history.LogLine{{At: 5}}, []string{"a note"}
		},
		func() { h.Phases[0].Unfinished, h.Phases[0].End, h.Calls[0].Outcome = false, 6, history.CallerLeft },
		func() { h.Ending, h.Audit.Notes = history.Completed, nil },
	} {
		step()
		h.End += time.Second
		all = append(all, h.Snapshot())
	}
	return all
}

func TestFileThatIsCutAnywhereGivesTheLastCheckpoint(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file)
	run, all, ends := w.Begin(), states(), []int(nil)
	for _, h := range all {
		run.Update(Run{History: h})
		ends = append(ends, file.Len()-len("\n"))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	for length := strings.Index(file.String(), "\n"); length < file.Len()-len("\n"); length++ {
		runs, err := read(file.String()[:length])
		reached := sort.SearchInts(ends, length+1)
		if !errors.Is(err, ErrCutShort) || len(runs) != min(reached, 1) {
			t.Fatalf("cut to %d bytes: %d runs, and %v", length, len(runs), err)
		}
		if reached == 0 {
			continue
		}
		got, want := runs[0].History, *all[reached-1]
		if want.Ending == history.Running {
			want.Ending, want.Reason = history.CutShort, got.Reason
		}
		if !reflect.DeepEqual(got, &want) {
			t.Fatalf("cut to %d bytes:\n%+v, not\n%+v", length, got, want)
		}
	}
}

func TestParallelRunsStayApart(t *testing.T) {
	var file bytes.Buffer
	w := NewWriter(&file)
	killed, finished, all := w.Begin(), w.Begin(), states()
	for _, h := range all {
		killed.Update(Run{Path: "killed", History: all[1]})
		finished.Update(Run{Path: "finished", History: h})
	}
	runs, err := read(file.String())
	if !errors.Is(err, ErrCutShort) || len(runs) != 2 || runs[1].Path != "killed" || runs[1].History.Ending != history.CutShort {
		t.Fatalf("%+v, and %v", runs, err)
	}
	if !reflect.DeepEqual(runs[0].History, all[len(all)-1]) {
		t.Errorf("the finished run is %+v", runs[0].History)
	}
}

func TestMoreBodiesThanAReaderRemembers(t *testing.T) {
	h := historytest.Outage(60)
	for i := range h.Requests {
		h.Requests[i].Response = &history.Response{Status: 200, Body: strings.Repeat(strconv.Itoa(i%40), dictionarySize/50)}
	}
	if runs, err := read(write(t, Run{History: h})); err != nil || !reflect.DeepEqual(runs[0].History, h) {
		t.Errorf("error %v, or the run changed", err)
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
		"version 3, and this chaos reads up to version 2": strings.Replace(good, `"chaos_history":2`, `"chaos_history":3`, 1),
		"not a history":              `{"version": 1, "verdict": "pass"}`,
		"more after the end mark":    good + good,
		"damaged at line 2":          strings.Replace(good, `"begin":`, `begin:`, 1),
		"names a request or a fault": strings.Replace(good, `"faults":[1]`, `"faults":[2]`, 1),
		"expected call 1, not 9":     strings.Replace(good, `"call":{"id":1`, `"call":{"id":9`, 1),
		"there is no /phases/5":      strings.Replace(good, `/phases/0`, `/phases/5`, 1),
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
			for _, err := range Read(strings.NewReader(text)) {
				if err != nil {
					b.Fatal(err)
				}
			}
		}
	})
}
