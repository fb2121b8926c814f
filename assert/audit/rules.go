package audit

import "github.com/chaos/chaos/assert"

// rule is a kind of finding.
type rule struct {
	id       string
	severity Severity
	title    string
	look     func(Dependency, Use) sighting
	fix      string
}

// sighting is the evidence for a finding. Its text is empty where there is none.
type sighting struct {
	text  string
	fault Fault
	proof assert.Evidence
	// severity and title, if set, take the place of the rule's.
	severity Severity
	title    string
}

// shows is the sighting of a weakness in a reaction, if there is one.
func (r Reaction) shows(weakness bool, text string, args ...any) sighting {
	return sighting{text: when(weakness, text, args...), fault: r.Fault, proof: r.proof}
}

func (s sighting) ranked(severity Severity) sighting {
	s.severity = severity
	return s
}

// rules are in the order of their harm: data that is lost or doubled, outages that outlast their cause, requests
// that hang, requests that fail, and then load and tuning.
var rules = []rule{
	{"duplicate_writes", High, "A write is repeated when its reply is lost", duplicateWrites,
		"Send the same idempotency key with every attempt, or do not retry this call. If it only reads, accept this."},
	{"loses_background_work", High, "Background work is lost when its call fails", losesBackgroundWork,
		"Keep the job until the call has succeeded, and try it again with backoff."},
	{"accepts_partial_body", High, "A body that was cut short is served as if it were whole", acceptsPartialBody,
		"Check the error of reading the body, and treat it as a failed call."},
	{"not_recovered", High, "It was not seen to recover", notRecovered,
		"Make sure that the breaker probes again and that the pool replaces broken connections."},
	{"keeps_dead_connections", High, "It keeps using connections that have gone silent", keepsDeadConnections,
		"Close a connection on which a call has timed out. For HTTP/2, turn on keepalive pings."},
	{"stale_dns", High, "It keeps calling an address that the name no longer has", staleDNS,
		"Resolve the name again for each new connection, or when its time to live is over."},
	{"no_timeout", High, "No timeout was seen", noTimeout,
		"Give the call a deadline. If it has a longer one, raise the traffic's timeout to see it."},
	{"no_body_timeout", High, "The timeout does not cover the body", noBodyTimeout,
		"Set a deadline for the whole call, not only for its headers or for each read."},
	{"unbounded_retry_after", High, "A long Retry-After holds the user's request", unboundedRetryAfter,
		"Give up when Retry-After asks for more time than the request has left."},
	{"no_failover", High, "Requests fail while one replica is down", noFailover,
		"Try another replica when a connection is refused, or add health checks."},
	{"breaker_counts_404", High, "404s stop the calls", counts404,
		"Count only 5xx answers, timeouts and broken connections as failures, or one user's bad requests cut off all."},
	{"hides_failed_write", Medium, "A write failed, and the user was told that all is well", hidesFailedWrite,
		"Report the failure, or make the write again. If it does not matter, accept this."},
	{"hard_dependency", Medium, "It is a single point of failure", hardDependency,
		"Serve a fallback, such as a cached or reduced answer, or queue the work. If it cannot be done without, accept this."},
	{"retry_storm", Medium, "Retries multiply the load on a failing dependency", retryStorm,
		"Add a retry budget or a breaker, and make no more than 3 attempts."},
	{"no_connect_timeout", Medium, "The timeout does not cover connecting", noConnectTimeout,
		"Set a timeout for connecting too, or one deadline for the whole call."},
	{"no_dns_timeout", Medium, "The timeout does not cover looking up the name", noDNSTimeout,
		"Set one deadline for the whole call, or shorten the resolver's timeout."},
	{"no_query_timeout", Medium, "The timeout does not cover a slow query", noQueryTimeout,
		"Set a statement timeout, or cancel the query when its deadline has passed."},
	{"no_conflict_retry", Medium, "A conflict reaches the user", noConflictRetry,
		"Run the whole transaction again after a serialization failure or a deadlock."},
	{"leaks_error_bodies", Medium, "The body of an error is neither read nor closed", leaksErrorBodies,
		"Close the body of every answer, also where its status is an error."},
	{"caches_errors", Medium, "A cache serves an error after the fault is over", cachesErrors,
		"Do not cache this status, or only for a moment."},
	{"partial_fallback", Medium, "The fallback does not cover every failure", partialFallback,
		"Serve the fallback for this failure too."},
	{"breaker_ignores_503", Medium, "The breaker did not count 503s", ignores503,
		"Turn a 5xx answer into an error inside the breaker."},
	{"no_breaker", Medium, "Every request waits for a dependency that is down", noBreaker,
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
	{"no_limit", Low, "Calls that hang pile up without a limit", noLimit,
		"Add a bulkhead, so that one slow dependency cannot take every worker and connection."},
}
