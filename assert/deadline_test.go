package assert

import (
	"net/http"
	"testing"
	"time"
)

// tells is a target that makes a call every 300ms, each with the next of these values in a header.
func tells(header string, values ...string) func(visit) {
	return func(v visit) {
		at := ms
		for _, value := range values {
			call := v.errs(at, at+290*ms, 503)
			call.Header = http.Header{}
			call.Header.Set(header, value)
			at += 300 * ms
		}
		v.answer(at, 502, "failed")
	}
}

func TestDeadlinePropagates(t *testing.T) {
	const millis = "X-Request-Timeout-Ms"
	wantEach(t, &DeadlinePropagates{Calls: toDB, Budget: time.Second}, under("error", 3*time.Second, time.Second), map[string]outcome{
		"milliseconds":          {tells(millis, "999", "699"), Pass, "699ms to 999ms"},
		"gRPC's units":          {tells("Grpc-Timeout", "1S", "699000u", "399m"), Pass, "399ms to 1s"},
		"a shorter timeout":     {tells(millis, "290", "290"), Pass, "290ms"},
		"the same every time":   {tells(millis, "1000", "1000"), Fail, "said that 1s were left, when 301ms"},
		"it shrinks too little": {tells(millis, "999", "900"), Fail, "said that 900ms"},
		"over the budget":       {tells(millis, "1001"), Fail, "larger budget"},
		"gRPC's minutes":        {tells("Grpc-Timeout", "1M"), Fail, "1m0s"},
		"zero":                  {tells(millis, "0"), Fail, "should not have been sent"},
		"negative":              {tells(millis, "500", "-3"), Fail, "should not have been sent"},
		"no time":               {tells(millis, "NaN"), Fail, "no length of time"},
		"no header":             {failsFast, Fail, "had no deadline in grpc-timeout"},
		"no call":               {answersAtOnce, Inconclusive, "no deadline to read"},
	})
}

func TestDeadlineOfOverlappingRequests(t *testing.T) {
	check := &DeadlinePropagates{Calls: toDB, Header: "X-Left", Budget: time.Second}
	for _, test := range []struct {
		target func(visit)
		want   Verdict
	}{
		{tells("X-Left", "999ms"), Pass},
		{tells("X-Left", "0.2s", "0.2s"), Pass},
		{tells("X-Left", "999", "699"), Inconclusive},
		{tells("X-Left", "2s", "2s"), Fail},
	} {
		newStory().phase("outage", 2*time.Second, "error").every(70*ms, test.target).want(t, check, test.want)
	}
}

func TestDeadlineNeedsTheHeaders(t *testing.T) {
	s := newStory().phase("outage", time.Second, "error").every(time.Second, tells("Grpc-Timeout", "1m", "1m"))
	s.Calls[len(s.Calls)-1].Header, s.Calls[len(s.Calls)-1].HeaderLost = nil, true
	s.want(t, &DeadlinePropagates{Calls: toDB, Budget: time.Second}, Inconclusive, "were not kept")
}
