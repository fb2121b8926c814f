package facts

import (
	"slices"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

const ms = time.Millisecond

// outage is the second phase of every history here. The first is the baseline.
var outage = Span{1000 * ms, 5000 * ms}

func request(from, to time.Duration) history.Request {
	return history.Request{Traffic: "web", Due: from, Sent: from, End: to, Outcome: history.Answered, Response: &history.Response{Status: 200}}
}

func get(path string, from, to time.Duration, status int16, requests ...int) history.Call {
	return history.Call{
		Head: &history.Head{Proxy: "db", Method: "GET", Path: path}, Start: from, End: to,
		Outcome: history.CallAnswered, Status: status, Forwarded: true, Requests: requests,
	}
}

// held is a call that the fault keeps waiting until its caller leaves or, with an end of 0, the recording stops.
func held(from, to time.Duration) history.Call {
	call := get("/rows", from, to, 0)
	call.Outcome = map[bool]history.CallEnd{true: history.CallOpen, false: history.CallerLeft}[to == 0]
	call.Trouble = &history.Trouble{Faults: []int{1}, Holds: []history.Hold{{Span: history.Span{Start: from, End: to}}}}
	return call
}

// read gives the facts of these records. Requests are numbered from 1.
func read(requests []history.Request, calls ...history.Call) *Dependency {
	return readAll(requests, calls).Dependency(Selection{Proxy: "db"})
}

func readAll(requests []history.Request, calls []history.Call) *Run {
	span := history.Span{Start: outage.From, End: outage.To}
	for i := range requests {
		requests[i].ID = i + 1
	}
	return Read(&history.History{
		End: outage.To, Requests: requests, Calls: calls,
		Proxies: []history.Proxy{{Name: "db"}}, Traffic: []history.Traffic{{Name: "web", Kind: history.HTTPTraffic}},
		Phases: []history.Phase{{Name: "healthy", Span: history.Span{End: outage.From}, Baseline: true}, {Name: "outage", Span: span}},
		Faults: []history.Fault{{ID: 1, Phase: "outage", Proxy: "db", Effects: []string{"hang"}, Span: span}},
	})
}

func TestWhichRequestMadeACall(t *testing.T) {
	d := read([]history.Request{request(1000*ms, 1100*ms), request(1200*ms, 1400*ms), request(1210*ms, 1400*ms)},
		get("/rows", 1010*ms, 1011*ms, 200), get("/rows", 1150*ms, 1151*ms, 200), get("/rows", 1220*ms, 1221*ms, 200),
		get("/rows", 1230*ms, 1231*ms, 200), get("/rows", 1240*ms, 1241*ms, 200), get("/rows", 1250*ms, 1251*ms, 200, 1))
	type owner struct {
		request int32
		Attribution
	}
	want := []owner{{1, OnlyInFlight}, {0, NoRequest}, {2, InOrder}, {3, InOrder}, {0, SomeRequest}, {1, ByID}}
	for i, call := range d.Calls {
		got := owner{0, call.Attribution}
		if call.Request != nil {
			got.request = call.Request.Index + 1
		}
		if got != want[i] {
			t.Errorf("the call at %v has %v, want %v", call.From, got, want[i])
		}
	}
	if owner := d.Owners(outage)(d.Calls[0]); owner != nil {
		t.Error("timing is trusted, although a call came while no request was in flight")
	}
}

func TestWhichCallsSucceed(t *testing.T) {
	for status, want := range map[int16]bool{200: true, 302: true, 404: true, 409: true, 408: false, 429: false, 500: false, 503: false} {
		if call := read(nil, get("/rows", ms, 2*ms, status)).Calls[0]; call.Succeeded != want || call.Troubled == want {
			t.Errorf("%d: succeeded is %t and troubled is %t", status, call.Succeeded, call.Troubled)
		}
	}
}

func TestAPollerIsKnownByItsBeatWhileRequestsOverlap(t *testing.T) {
	var requests []history.Request
	var calls []history.Call
	for at := Time(0); at < 2000*ms; at += 50 * ms {
		requests, calls = append(requests, request(at, at+80*ms)), append(calls, get("/rows/7", at+5*ms, at+70*ms, 200))
		if at%(200*ms) == 0 {
			calls = append(calls, get("/health", at+20*ms, at+21*ms, 200))
		}
	}
	for _, call := range read(requests, calls...).Calls {
		if call.Background() != (call.Path == "/health") {
			t.Fatalf("%s at %v: background is %t", call.Route.Name, call.From, call.Background())
		}
	}
}

func TestAttemptsAndTheirPauses(t *testing.T) {
	d := read([]history.Request{request(1000*ms, 1200*ms), request(2000*ms, 2200*ms), request(4990*ms, 5100*ms)},
		get("/rows/1", 1001*ms, 1010*ms, 503), get("/rows/1", 1030*ms, 1040*ms, 503), get("/rows/1", 1080*ms, 1090*ms, 503),
		get("/rows/2", 2001*ms, 2010*ms, 503), get("/rows/2", 2030*ms, 2040*ms, 200), get("/prices", 2050*ms, 2060*ms, 200),
		get("/rows/3", 4991*ms, 4995*ms, 503))
	type summary struct {
		attempts         int
		complete, gaveUp bool
	}
	attempts := d.Attempts(outage, d.Select(), outage.To)
	var got []summary
	for _, series := range attempts.Series {
		got = append(got, summary{series.Attempts, series.Complete, series.GaveUp})
	}
	if want := []summary{{3, true, true}, {2, true, false}, {1, false, false}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	var pauses []time.Duration
	for pause := range d.Pauses(attempts.Longest) {
		pauses = append(pauses, pause.Length())
	}
	if !slices.Equal(pauses, []time.Duration{20 * ms, 40 * ms}) {
		t.Errorf("the pauses are %v", pauses)
	}
}

func TestHowAStallEnds(t *testing.T) {
	timedOut := request(1000*ms, 1300*ms)
	timedOut.Outcome = history.TimedOut
	for name, test := range map[string]struct {
		request history.Request
		calls   []history.Call
		ending  StallEnding
		by      GivingUp
		gaveUp  Time
	}{
		"it hangs up":          {request(1000*ms, 1310*ms), []history.Call{held(1001*ms, 1300*ms)}, GivenUp, ByHangingUp, 1300 * ms},
		"it hangs up late":     {request(1000*ms, 1910*ms), []history.Call{held(1001*ms, 1900*ms)}, Overdue, ByHangingUp, 1900 * ms},
		"it answers":           {request(1000*ms, 1300*ms), []history.Call{held(1001*ms, 0)}, GivenUp, ByAnswering, 1300 * ms},
		"it tries again":       {request(1000*ms, 1800*ms), []history.Call{held(1001*ms, 0), held(1400*ms, 0)}, GivenUp, ByRetrying, 1400 * ms},
		"nobody waits":         {request(1000*ms, 1005*ms), []history.Call{held(1001*ms, 0)}, Unawaited, ByHangingUp, Never},
		"the traffic gives up": {timedOut, []history.Call{held(1001*ms, 1301*ms)}, FreedByTraffic, ByHangingUp, Never},
	} {
		d := read([]history.Request{test.request}, test.calls...)
		got := d.Stalls(StallQuery{Window: outage, Chosen: d.Select(), Within: 500 * ms})[0]
		if got.Ending != test.ending || got.By != test.by || got.GaveUp != test.gaveUp {
			t.Errorf("%s: got the ending %d by %d at %v", name, got.Ending, got.By, got.GaveUp)
		}
	}
}

func TestWhenABreakerWasOpen(t *testing.T) {
	var requests []history.Request
	var calls []history.Call
	for at := Time(0); at < 4000*ms; at += 50 * ms {
		requests = append(requests, request(at, at+5*ms))
		switch {
		case at < outage.From || at >= 3300*ms:
			calls = append(calls, get("/rows", at+ms, at+3*ms, 200))
		case at <= 1200*ms || at == 2250*ms:
			calls = append(calls, get("/rows", at+ms, at+3*ms, 503))
		}
	}
	d := read(requests, calls...)
	b := d.Breaker(d.Select())
	periods := b.OpenPeriods()
	if len(periods) != 2 {
		t.Fatalf("got %d open periods, want 2", len(periods))
	}
	for i, want := range []struct {
		opened, probed Time
		closed         bool
	}{{1203 * ms, 2251 * ms, false}, {2253 * ms, 3301 * ms, true}} {
		if p := periods[i]; p.Opened != want.opened || p.Probe.From != want.probed || p.Closed != want.closed {
			t.Errorf("period %d: opened at %v, probed at %v, closed %t; want %+v", i, p.Opened, p.Probe.From, p.Closed, want)
		}
	}
	if b.OpenAt(1100*ms) || !b.OpenAt(2000*ms) || b.OpenAt(3900*ms) {
		t.Error("it must be open at 2s, and neither at 1.1s nor at 3.9s")
	}
}

func TestATransactionIsOneCall(t *testing.T) {
	statement := func(at Time, command string, role history.Role, effect history.Effect, requests ...int) history.Call {
		call := get("", at, at+ms, 200, requests...)
		call.Head = &history.Head{Proxy: "db", Statement: &history.Statement{Command: command, Shape: command, Role: role}}
		call.Transaction, call.Effect = 1, effect
		return call
	}
	for _, committed := range []history.Effect{history.Applied, history.NoEffect, ""} {
		run := readAll([]history.Request{request(1000*ms, 1100*ms), request(1000*ms, 1100*ms)}, []history.Call{
			statement(1010*ms, "BEGIN", history.Housekeeping, ""), statement(1020*ms, "INSERT", history.Write, history.Applied, 2),
			statement(1030*ms, "COMMIT", history.Commit, committed),
		})
		tries := run.Dependency(Selection{Proxy: "db"}).Calls
		if len(tries) != 1 || tries[0].Asked() != "INSERT" || tries[0].Span != (Span{1010 * ms, 1031 * ms}) {
			t.Fatalf("got %d tries, the first %q in %v", len(tries), tries[0].Asked(), tries[0].Span)
		}
		statements := run.Dependency(Selection{Proxy: "db", EachStatement: true}).Calls
		if got := statements[1].Effect; got != callEffects[committed] {
			t.Errorf("after a commit with the effect %q, the write has %d", committed, got)
		}
		if commit := statements[2]; commit.Attribution != ByID || commit.Request.Index != 1 {
			t.Error("the commit is not put down to the request that its write names")
		}
	}
}

func TestGauge(t *testing.T) {
	g := NewGauge([]Span{{0, 10}, {5, 20}, {10, 30}, {12, 14}, {40, 40}})
	if peak, at := g.Peak(); peak != 3 || at != 12 || g.At(10) != 2 || g.At(40) != 0 || g.Above(1) != 15 || g.Above(2) != 2 {
		t.Errorf("peak %d at %d, %d at 10, above 1 for %d and above 2 for %d", peak, at, g.At(10), g.Above(1), g.Above(2))
	}
}

func TestFindRecovery(t *testing.T) {
	for series, want := range map[string]struct{ start, earlier int }{
		"............":          {0, 0},
		"XXX.........":          {3, 0},
		"X....X......":          {6, 4},
		"X..o.......o.":         {1, 0},
		"X.oooooo..........":    {8, 1},
		"X...........X":         {13, 11},
		"X.o..o..o..o..o..o...": {18, 2},
	} {
		var grades []Grade
		for _, mark := range series {
			grades = append(grades, map[rune]Grade{'.': Good, 'o': Off, 'X': Bad}[mark])
		}
		if got := FindRecovery(grades, Tolerance{Sample: 20, Block: 10}); got.Start != want.start || got.Earlier != want.earlier {
			t.Errorf("%s: got %+v, want %+v", series, got, want)
		}
	}
}
