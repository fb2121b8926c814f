package audit

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// Severity ranks findings.
type Severity string

// The severities, the gravest first.
const (
	High   Severity = "high"
	Medium Severity = "medium"
	Low    Severity = "low"
)

// Finding is a weakness, what shows it and what to do about it.
type Finding struct {
	// ID names its kind, and stays the same from release to release.
	ID         string   `json:"id"`
	Severity   Severity `json:"severity"`
	Dependency string   `json:"dependency"`
	Traffic    string   `json:"traffic,omitempty"`
	Title      string   `json:"title"`
	Evidence   string   `json:"evidence"`
	Fix        string   `json:"fix"`
}

// Subject is the dependency and the traffic.
func (f Finding) Subject() string {
	if f.Traffic == "" {
		return f.Dependency
	}
	return f.Dependency + ", " + f.Traffic
}

// rule is a kind of finding. Its evidence is "" where there is none.
type rule struct {
	id       string
	severity Severity
	title    string
	evidence func(Dependency, Use) string
	fix      string
}

// The IDs of the findings that a comparison treats apart.
const (
	NoTimeout   = "no_timeout"
	NoBreaker   = "no_breaker"
	FailsAsPair = "fails_as_pair"
	Hard        = "hard_dependency"
)

// rules are in the order of their rank.
var rules = []rule{
	{"not_recovered", High, "It was not seen to recover", notRecovered,
		"Make sure that the breaker probes again and that the pool replaces broken connections."},
	{NoTimeout, High, "No timeout was seen", noTimeout,
		"Give the call a deadline. If it has a longer one, raise the traffic's timeout to see it."},
	{"duplicate_writes", High, "A write is repeated when its reply is lost", duplicateWrites,
		"Send the same Idempotency-Key with every attempt, or do not retry this call. If it only reads, ignore this."},
	{Hard, High, "It is a single point of failure", hardDependency,
		"Serve a fallback, such as a cached or reduced answer, or queue the work. If it cannot be done without, alert on it."},
	{"retry_storm", High, "Retries multiply the load on a failing dependency", retryStorm,
		"Add a retry budget or a breaker, and make no more than 3 attempts."},
	{"breaker_counts_404", High, "404s stop the calls", counts404,
		"Count only 5xx answers, timeouts and broken connections as failures, or one user's bad requests cut off all."},
	{"partial_fallback", Medium, "The fallback does not cover every failure", partialFallback,
		"Serve the fallback for this failure too."},
	{"breaker_ignores_503", Medium, "The breaker did not count 503s", ignores503,
		"Turn a 5xx answer into an error inside the breaker."},
	{NoBreaker, Medium, "No breaker was seen", noBreaker,
		"Add a circuit breaker, so that requests fail fast and the dependency gets room to recover."},
	{"leaks_calls", Medium, "Calls stay open after the timeout", leaksCalls,
		"Cancel the call itself when the timeout fires, with a context or an AbortSignal."},
	{"no_backoff", Medium, "Retries come at once", noBackoff,
		"Pause before each retry, for longer each time and with jitter."},
	{"ignores_retry_after", Medium, "Retry-After is ignored", ignoresRetryAfter,
		"Wait as long as the answer asks, or give up."},
	{"retries_404", Medium, "A 404 is retried", retries404,
		"Retry only what can change: 5xx answers, 429 and broken connections."},
	{"fails_when_slow", Low, "Requests fail although calls are within the timeout", failsWhenSlow,
		"Make the request's own deadline and the timeouts of its calls agree."},
	{"tight_timeout", Low, "The timeout is close to the healthy latency", tightTimeout,
		"Raise it to the suggested value, or healthy calls will be cut off."},
	{"loose_timeout", Low, "The timeout is far above the healthy latency", looseTimeout,
		"Lower it towards the suggested value, after checking the p99 in production."},
	{"no_limit", Low, "No concurrency limit was seen", noLimit,
		"Add a bulkhead, so that one slow dependency cannot take every worker and connection."},
}

// Find ranks the weaknesses that the report's measurements show.
func Find(r Report) []Finding {
	findings := []Finding{}
	for _, rule := range rules {
		for _, d := range r.Dependencies {
			for _, u := range d.Uses {
				if evidence := rule.evidence(d, u); evidence != "" {
					findings = append(findings, Finding{rule.id, rule.severity, d.Name, u.Traffic, rule.title, evidence, rule.fix})
				}
			}
		}
	}
	for _, p := range r.Pairs {
		if p.Reaction.Fatal() {
			findings = append(findings, Finding{
				FailsAsPair, Medium, p.Dependencies[0] + " + " + p.Dependencies[1], p.Traffic, "A fallback leans on another dependency",
				"With both down, the user got " + p.Reaction.Outcome() + ".", "Give the fallback a last resort that needs no call.",
			})
		}
	}
	order := []Severity{High, Medium, Low}
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	return findings
}

// Died is the finding for a service that exited during or after a fault.
func Died(death history.Death, last history.Fault) Finding {
	return Finding{
		ID: "crash", Severity: High, Dependency: last.Proxy, Title: "A service died",
		Evidence: fmt.Sprintf("%s ended (%s) %s after the start of the fault %s.", death.Service, death.Status, display.Duration(death.At-last.Start), last.Description),
		Fix:      "Handle the failure of this call. Run with --verbose to see the service's output.",
	}
}

func when(shown bool, format string, args ...any) string {
	if !shown {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

// value lets a rule read an experiment that was not made, as one that showed nothing.
func value[T any](experiment *T) T { return *cmp.Or(experiment, new(T)) }

func notRecovered(_ Dependency, u Use) string {
	r := value(u.Recovery)
	return when(u.Recovery != nil && !r.Seen, "Requests were not back to normal %v after the end of %s.", r.After, r.From)
}

func noTimeout(_ Dependency, u Use) string {
	t := value(u.Timeout)
	return when(t.Samples > 0 && !t.Seen, "The target had not given up on a call after %v.", t.After)
}

func duplicateWrites(_ Dependency, u Use) string {
	r, _ := u.Reaction(LostReply)
	return when(r.Duplicates > 0, "One request's write reached the upstream %d times.", r.Duplicates+1)
}

func hardDependency(_ Dependency, u Use) string {
	_, fatal := u.Outages()
	if len(fatal) == 0 {
		return ""
	}
	return fmt.Sprintf("On %s, the user got %s.", fatal[0].Fault.Title(), fatal[0].Outcome())
}

// partialFallback leaves out a 404 or a 429 that is handed on, which may be meant.
func partialFallback(_ Dependency, u Use) string {
	if tried, fatal := u.Outages(); len(tried) == 0 || len(fatal) > 0 {
		return ""
	}
	for _, fault := range []Fault{Throttled, NotFound, LostReply} {
		if r, _ := u.Reaction(fault); r.Fatal() && (r.Error != "" || r.Status >= http.StatusInternalServerError) {
			return fmt.Sprintf("Requests survive an outage, but on %s the user got %s.", fault.Title(), r.Outcome())
		}
	}
	return ""
}

func retryStorm(_ Dependency, u Use) string {
	r, _ := u.Reaction(Unavailable)
	b := value(u.Breaker)
	if len(b.Withstood) == 0 || r.Attempts < 2 {
		return ""
	}
	s, healthy := b.Withstood[0], max(float64(u.Healthy.Calls)/float64(u.Healthy.Requests), 1)
	return when(float64(s.Calls) > 2.5*healthy*float64(s.Requests), "%d requests made %d calls in %v of 503s, and nothing slowed them.", s.Requests, s.Calls, s.Took)
}

func counts404(_ Dependency, u Use) string {
	r, _ := u.Reaction(NotFound)
	return when(r.StoppedAfter > 0 && u.Breaker.Opened(), "Requests stopped calling after %s had been answered 404.", display.Count(r.StoppedAfter, "call"))
}

func ignores503(d Dependency, u Use) string {
	return when(u.Breaker.Opened() && len(u.Breaker.Withstood) > 0, "It %s.", u.Breaker.Describe(d.callWord()))
}

func noBreaker(d Dependency, u Use) string {
	return when(u.Breaker != nil && !u.Breaker.Opened(), "An opening was %s.", u.Breaker.Describe(d.callWord()))
}

func leaksCalls(d Dependency, u Use) string {
	t := value(u.Timeout)
	return when(t.Seen && !t.Released, "The target gave up after %v, and did not close the %s with that.", t.After, d.callWord())
}

func noBackoff(d Dependency, u Use) string {
	const atOnce = Duration(10 * time.Millisecond)
	r := value(u.Retries)
	// A pool that redials once or twice is not a retry policy.
	return when(!d.TCP && len(r.Pauses) > 0 && slices.Max(r.Pauses) < atOnce, "%s attempts came less than %v apart.", r.Count(), atOnce)
}

func ignoresRetryAfter(_ Dependency, u Use) string {
	r, _ := u.Reaction(Throttled)
	return when(r.IgnoresRetryAfter(), "Asked to wait %v, the target tried again after %v.", RetryAfter, r.Pause)
}

func retries404(_ Dependency, u Use) string {
	r, _ := u.Reaction(NotFound)
	return when(r.Attempts > 1, "One request made %d attempts.", r.Attempts)
}

func failsWhenSlow(_ Dependency, u Use) string {
	r, _ := u.Reaction(Slow)
	return when(r.Failed*2 > r.Requests, "With %v of latency, the user got %s.", r.Latency, r.Outcome())
}

func tightTimeout(d Dependency, u Use) string {
	t := value(u.Timeout)
	return when(t.Seen && !d.Stub && !d.TCP && t.After < 2*u.Healthy.CallP99, "It is %v, and the healthy p99 is %v; %v is suggested.", t.After, u.Healthy.CallP99, t.Suggested)
}

func looseTimeout(d Dependency, u Use) string {
	t := value(u.Timeout)
	return when(t.Seen && !d.Stub && t.After.D() > 2*time.Second && t.After > 10*t.Suggested,
		"It is %v, and the healthy p99 is %v; %v is suggested.", t.After, u.Healthy.CallP99, t.Suggested)
}

func noLimit(d Dependency, u Use) string {
	l := value(u.Limit)
	return when(l.Sent > 0 && l.Calls >= l.Sent, "%s hung at once.", display.Count(l.Calls, d.callWord()))
}
