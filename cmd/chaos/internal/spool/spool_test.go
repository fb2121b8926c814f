package spool

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// fill gives every field a value, also those that were added after this package was written.
func fill(v reflect.Value, random *rand.Rand) {
	if random.IntN(4) == 0 {
		return
	}
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), random)
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(1), random)
	case reflect.Map:
		v.Set(reflect.ValueOf(http.Header{"A": {"", "caf\xe9"}, "B": {fmt.Sprint(random.IntN(9))}}))
	case reflect.String:
		v.SetString(fmt.Sprint("text ", random.IntN(99)))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int16, reflect.Int64:
		v.SetInt(random.Int64() - random.Int64())
	case reflect.Uint8, reflect.Uint32, reflect.Uint64:
		v.SetUint(random.Uint64())
	}
}

func TestEveryFieldIsKept(t *testing.T) {
	archive, release := New()
	defer release()
	random := rand.New(rand.NewPCG(1, 2))
	requests, calls := make([]history.Request, 3*blockSize+7), make([]history.Call, 3*blockSize+7)
	for i := range requests {
		fill(reflect.ValueOf(&requests[i]).Elem(), random)
		fill(reflect.ValueOf(&calls[i]).Elem(), random)
		archive.Requests.Put(i, requests[i])
		archive.Calls.Put(i, calls[i])
	}
	for i, stored := range archive.Requests.From(0) {
		got := *stored
		got.Response = got.Response.Whole()
		if !reflect.DeepEqual(got, requests[i]) {
			t.Fatalf("request %d is %+v with %+v, not %+v with %+v", i, got, got.Response, requests[i], requests[i].Response)
		}
		if call := archive.Calls.At(i); !reflect.DeepEqual(*call, calls[i]) {
			t.Fatalf("call %d is %+v, not %+v", i, *call, calls[i])
		}
	}
}

func answered(i int, body string) history.Request {
	due := time.Duration(i+1) * time.Millisecond
	return history.Request{ID: i + 1, Due: due, End: due + 5*time.Millisecond, Outcome: history.Answered, Response: &history.Response{Status: 200, Body: body}}
}

func TestSnapshotKeepsItsStateAndSpansFindLongLives(t *testing.T) {
	archive, release := New()
	defer release()
	requests := archive.Requests
	for i := range 4 * blockSize {
		requests.Put(i, answered(i, "early"))
		if i == 3 {
			requests.Put(i, history.Request{ID: 4, Due: 4 * time.Millisecond, Outcome: history.Pending})
		}
	}
	before := requests.Snapshot()
	late := answered(3, "late")
	late.End = time.Hour
	requests.Put(3, late)
	requests.Put(blockSize, answered(blockSize, "changed"))
	requests.Put(requests.Len(), answered(requests.Len(), "added"))

	if before.Len() != 4*blockSize || before.At(3).Outcome != history.Pending || before.At(blockSize).Response.Whole().Body != "early" {
		t.Error("the snapshot changed")
	}
	if got := requests.At(blockSize).Response.Whole().Body; got != "changed" {
		t.Errorf("the replaced body is %q", got)
	}
	for _, records := range []history.Records[history.Request]{before, requests} {
		var found []int
		for _, request := range records.During(history.Span{Start: 2 * time.Second, End: 2 * time.Second}) {
			found = append(found, request.ID)
		}
		if want := []int{4, 1995, 1996, 1997, 1998, 1999, 2000}; !reflect.DeepEqual(found, want) {
			t.Errorf("found %v, not %v", found, want)
		}
	}
}

func TestNothingIsLostWhenTheDiskFails(t *testing.T) {
	archive, release := New()
	defer release()
	f := archive.Requests.(*list[history.Request]).file
	body := func(i int) string { return fmt.Sprint(i, strings.Repeat("x", 4000)) }
	const count = 4000
	for i := range count {
		archive.Requests.Put(i, answered(i, body(i)))
		if i == count/2 {
			f.disk = readOnlyCopy(t, f)
		}
	}
	if !f.failed || f.onDisk == 0 {
		t.Fatalf("failed is %v, with %d bytes on disk", f.failed, f.onDisk)
	}
	for i, request := range archive.Requests.From(0) {
		if whole := request.Response.Whole(); whole.Body != body(i) || whole.Partial {
			t.Fatalf("request %d has the body %.10q", i, whole.Body)
		}
	}
}

func readOnlyCopy(t *testing.T, f *file) *os.File {
	t.Helper()
	path := t.TempDir() + "/copy"
	if err := os.WriteFile(path, f.read(extent{0, int(f.onDisk)}), 0o600); err != nil {
		t.Fatal(err)
	}
	f.close()
	copied, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return copied
}
