package main

// A bug is a mistake that no value of a setting amounts to.
type bug string

const (
	leak             bug = "leak"               // stops waiting for a call, and leaves it connected
	someUntimed      bug = "some-untimed"       // every tenth call has no timeout
	staleDeadline    bug = "stale-deadline"     // tells each attempt that the whole budget is left
	ignoreRetryAfter bug = "ignore-retry-after" // keeps to its own backoff
	freshKey         bug = "fresh-key"          // makes a new idempotency key for each attempt
	count404         bug = "count-404"          // the breaker counts a 404 as a failure
	smallPool        bug = "small-pool"         // calls queue for three connections
	crash            bug = "crash"              // exits when a call fails
	neverResolve     bug = "never-resolve"      // its alert fires and stays
)

var bugs = []bug{leak, someUntimed, staleDeadline, ignoreRetryAfter, freshKey, count404, smallPool, crash, neverResolve}
