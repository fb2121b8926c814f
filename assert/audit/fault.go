package audit

import (
	"slices"
	"time"
)

// Fault names a way in which a dependency is made to misbehave.
type Fault string

// The faults that are tried.
const (
	Unavailable  Fault = "503"
	Throttled    Fault = "429"
	NotFound     Fault = "404"
	Hang         Fault = "hang"
	Slow         Fault = "slow"
	Reset        Fault = "reset"
	LostReply    Fault = "lost_reply"
	Refused      Fault = "refuse"
	BriefRefusal Fault = "brief_refusal"
	Blackhole    Fault = "blackhole"
	LongOutage   Fault = "long_outage"
	StalledBody  Fault = "stalled_body"
	TrickledBody Fault = "trickled_body"
	CutBody      Fault = "cut_body"
	ErrorBody    Fault = "error_body"
	SlowError    Fault = "slow_error_body"
	LongWait     Fault = "long_retry_after"
	SilentDrop   Fault = "silent_drop"
	ServerError  Fault = "server_error"
	Conflict     Fault = "conflict"
	ReadOnly     Fault = "read_only"
	SlowQuery    Fault = "slow_query"
	DNSTimeout   Fault = "dns_timeout"
	DNSMoved     Fault = "dns_moved"
)

// retryAfter is the wait that the Throttled fault asks for.
const retryAfter = time.Second

var faultTitles = map[Fault]string{
	Slow: "slow calls", LostReply: "lost replies", Refused: "refusals", BriefRefusal: "a brief refusal",
	Blackhole: "unanswered connects", LongOutage: "a long outage", StalledBody: "a stalled body", TrickledBody: "a trickling body",
	CutBody: "a cut body", ErrorBody: "503s with a body", SlowError: "503s with a slow body", LongWait: "Retry-After: 3600",
	SilentDrop: "dead connections", ServerError: "server errors", Conflict: "a conflict", ReadOnly: "a read-only server",
	SlowQuery: "a slow query", DNSTimeout: "DNS timeouts", DNSMoved: "a new address",
}

// Title names the fault in a sentence.
func (f Fault) Title() string {
	if title, irregular := faultTitles[f]; irregular {
		return title
	}
	return string(f) + "s"
}

// outages are the faults that take a dependency away, the plainest first.
var outages = []Fault{Unavailable, ServerError, Reset, Refused, Hang}

// TakesAway reports whether the fault is an outage of the whole dependency.
func (f Fault) TakesAway() bool { return slices.Contains(outages, f) }

// stalls reports whether the fault keeps a call waiting, so that what matters is when the target gives up.
func (f Fault) stalls() bool {
	return f == Hang || f == StalledBody || f == TrickledBody || f == SlowQuery
}

// hidesCalls reports whether the fault keeps calls from reaching the proxy.
func (f Fault) hidesCalls() bool {
	return f == Refused || f == BriefRefusal || f == Blackhole || f == DNSTimeout || f == DNSMoved
}
