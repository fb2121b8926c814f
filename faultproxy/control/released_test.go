package control

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

// releasedPhase is what the first released `chaos run` sent to its own `chaos proxy` for one fault, and what it
// heard back of a call that met the fault. Never record these again. The types below are that release's view of
// the wire, and so share nothing with this package's.
type releasedPhase struct {
	Protocol      string
	Lease, Faults json.RawMessage
	Call          *releasedCall
}

type releasedEvent struct {
	Proxy *struct{ Name, Protocol string }
	Lease string
	Call  *releasedCall
}

type releasedCall struct {
	Stage, Protocol, Method, Path, Header, Outcome, GRPC string
	Markers                                              []string
	Start, Forwarded, Answered, Responded, End           reached
	Status                                               int
	UpstreamStatus                                       int           `json:"upstream_status"`
	RetryAfter                                           time.Duration `json:"retry_after"`
	Hits                                                 []struct {
		Fault string
		Time  reached
	}
	Holds []releasedHold
}

type releasedHold struct {
	Fault, Effect string
	Start         reached
}

// reached is a moment of which only its presence can be compared.
type reached bool

func (r *reached) UnmarshalText(text []byte) error {
	*r = true
	return new(time.Time).UnmarshalText(text)
}

func TestTheFirstReleasedRunStillDrivesAProxy(t *testing.T) {
	recording, err := os.ReadFile("testdata/released_run.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	// On a busy machine a short delay is over before the proxy gets to it, and then holds nothing.
	recording = regexp.MustCompile(`"(delay|p50|p99)":"\d+ms"`).ReplaceAll(recording, []byte(`"$1":"500ms"`))
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "paid in full") }))
	defer upstream.Close()
	for i, line := range slices.Collect(strings.Lines(string(recording))) {
		t.Run(fmt.Sprint("line ", i+1), func(t *testing.T) {
			r := newRig(t, Options{})
			var phase releasedPhase
			r.must(json.Unmarshal([]byte(line), &phase))
			if runtime.GOOS != "linux" && strings.Contains(line, "blackhole") {
				t.Skip("blackhole needs Linux")
			}
			r.replay(phase, upstream.Listener.Addr().String())
		})
	}
}

func (r *rig) replay(phase releasedPhase, upstream string) {
	spec, err := r.registry.Add(Spec{Name: "old", Config: faultproxy.Config{Upstream: phase.Protocol + "://" + upstream}})
	r.must(err)
	stream, err := caller.Post(r.server.URL()+"/v1/proxies/old/leases", "application/json", strings.NewReader(string(phase.Lease)))
	r.must(err)
	defer stream.Body.Close()
	events := json.NewDecoder(stream.Body)
	var first releasedEvent
	r.must(events.Decode(&first))
	if first.Lease == "" || first.Proxy == nil || first.Proxy.Name != "old" || first.Proxy.Protocol != phase.Protocol {
		r.Fatalf("the lease began with %+v", first)
	}

	lease := "/v1/proxies/old/leases/" + first.Lease
	r.api("PUT "+lease+"/faults", string(phase.Faults), http.StatusNoContent, "")
	var streamed uint64
	if phase.Call != nil {
		streamed = r.repeatCall(*phase.Call, spec.Config.Listen, events)
	}
	var renewed struct {
		Time  reached
		Calls *uint64
	}
	r.must(json.Unmarshal([]byte(r.api("POST "+lease+"/renew", "", http.StatusOK, "")), &renewed))
	if !renewed.Time || renewed.Calls == nil || *renewed.Calls != streamed {
		r.Errorf("after %d events, the renewal was %+v", streamed, renewed)
	}
	r.api("PUT "+lease+"/faults", "[]", http.StatusNoContent, "")
	r.api("DELETE "+lease, "", http.StatusNoContent, "")
}

// repeatCall makes the recorded call again, requires the same report of it, and counts its events.
func (r *rig) repeatCall(want releasedCall, proxy string, events *json.Decoder) (streamed uint64) {
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+proxy+"/charge", nil)
	r.must(err)
	for line := range strings.Lines(want.Header) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		request.Header.Set(name, value)
	}
	go func() {
		response, err := caller.Do(request)
		if err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}()

	var got releasedCall
	for got.Stage != "ended" {
		var next releasedEvent
		r.must(events.Decode(&next))
		if next.Call == nil {
			continue
		}
		got = *next.Call
		streamed++
		if slices.ContainsFunc(got.Holds, func(hold releasedHold) bool { return hold.Effect == "hang" }) {
			hangUp()
		}
	}
	if strings.Contains(want.Header, "X-Team: checkout\r\n") != strings.Contains(got.Header, "X-Team: checkout\r\n") {
		r.Errorf("the header is %q, and was %q", got.Header, want.Header)
	}
	// Clients differ in the headers that they add, and in their order.
	got.Header, want.Header = "", ""
	slices.Sort(got.Markers)
	slices.Sort(want.Markers)
	if !reflect.DeepEqual(got, want) {
		r.Errorf("the call is reported as\n%+v\nand was as\n%+v", got, want)
	}
	return streamed
}
