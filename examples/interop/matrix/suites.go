package matrix

import "github.com/chaos/chaos/examples/internal/e2e"

var noneGivenUp = []e2e.Figure{{Check: "timeout_fires", Name: "given_up", Value: 0}}

var (
	ours          = target{change: "-library resilience"}
	failsafe      = target{change: "-library failsafe"}
	gobreaker     = target{change: "-library gobreaker"}
	retryablehttp = target{change: "-library retryablehttp"}
)

// suites has the longest scenarios first, so that a pass does not end by waiting for one.
var suites = []suite{
	{scenario: "workers", untraced: true, targets: []target{
		ours, gobreaker,
		{change: "-library gobreaker -probes 3", fails: "breaker_probes"},
		{change: "-cooldown 1s", fails: "breaker_probes"},
		{change: "-threshold 0", fails: "breaker_opens", moot: "breaker_probes breaker_closes"},
		{on: gunicorn},
		{on: gunicorn, change: "-probes 3", fails: "breaker_probes"},
		{on: nodeCluster},
		{on: nodeCluster, change: "-cooldown 1s", fails: "breaker_probes"},
	}},
	{scenario: "overlapping-retries", untraced: true, targets: []target{
		ours,
		{change: "-attempts 4", fails: "retries"},
		{change: "-max-backoff 40ms", fails: "retries"},
		{change: "-cache 0.3"},
		{change: "-cache 0.3 -attempts 4", fails: "retries"},
		{on: jvm, change: "-cache 0.3"},
		{on: jvm, change: "-cache 0.3 -attempts 4", fails: "retries"},
	}},
	{scenario: "database-limits", testedOn: "mysql", targets: []target{
		{},
		{change: "-limit 0 -timeout 0", fails: "bulkhead_holds timeout_fires cancels fallback_renders"},
	}},
	{scenario: "database-breaker", testedOn: "redis", targets: []target{
		{},
		{change: "-probes 3", fails: "breaker_probes"},
		{change: "-threshold 0", fails: "breaker_opens", undecided: "breaker_probes breaker_closes"},
	}},
	{scenario: "database-writes", testedOn: "postgres", targets: []target{
		{},
		{change: "-attempts 4 -key=false -fallback", fails: "retries no_duplicate_writes delivered"},
	}},
	{scenario: "cached-timeout", untraced: true, targets: []target{
		ours,
		{change: "-fallback=false", fails: "fallback_renders"},
		{change: "-timeout 0", fails: "timeout_fires fallback_renders", figures: noneGivenUp},
		{on: gunicorn, change: "-workers 4"},
		{on: gunicorn, change: "-workers 4 -fallback=false", fails: "fallback_renders"},
		{on: jvm},
		{on: jvm, change: "-timeout 0", fails: "timeout_fires fallback_renders", figures: noneGivenUp},
	}},
	{scenario: "overlapping-writes", untraced: true, targets: []target{
		ours,
		{change: "-attempts 3 -key"},
		{change: "-library retryablehttp -attempts 3", fails: "no_duplicate_writes"},
		{on: jvm},
		{on: jvm, change: "-attempts 3", fails: "no_duplicate_writes"},
	}},
	{scenario: "opossum", variable: "without", programs: []string{"node", "npm"}, targets: []target{
		{change: "nothing"},
		{change: "abort", fails: "cancels"},
		{change: "breaker", fails: "breaker_opens alert_fires", moot: "breaker_probes breaker_closes alert_resolves metric"},
	}},
	{scenario: "breaker", targets: []target{
		ours, failsafe, gobreaker,
		{change: "-threshold 0", fails: "breaker_opens", undecided: "breaker_probes breaker_closes"},
		{change: "-library failsafe -threshold 25", fails: "breaker_opens"},
		{change: "-library gobreaker -probes 2", fails: "breaker_probes"},
		{change: "-library failsafe -cooldown 600ms", fails: "breaker_probes"},
		{change: "-library gobreaker -cooldown 1h", fails: "breaker_closes recovers", undecided: "breaker_probes"},
	}},
	{scenario: "signals", programs: []string{"curl"}, untraced: true, targets: []target{
		ours, failsafe, gobreaker,
		{change: "-threshold 0", fails: "alert_fires log metric command", undecided: "alert_silent", moot: "alert_resolves"},
		{change: "-bug count-404", fails: "alert_silent"},
		{change: "-bug never-resolve", fails: "alert_resolves"},
	}},
	{scenario: "backoff", targets: []target{
		ours, failsafe, retryablehttp,
		{change: "-library failsafe -max-backoff 8ms", fails: "retries"},
		{change: "-library retryablehttp -jitter=false", fails: "retries"},
	}},
	{scenario: "timeout", targets: []target{
		ours, failsafe, retryablehttp,
		{change: "-timeout 0", fails: "timeout_fires cancels fallback_renders"},
		{change: "-library failsafe -timeout 800ms", fails: "timeout_fires cancels"},
		{change: "-library retryablehttp -timeout 120ms", fails: "timeout_fires"},
		{change: "-bug some-untimed", fails: "timeout_fires cancels fallback_renders"},
		{change: "-bug leak", fails: "cancels"},
		{change: "-fallback=false", fails: "fallback_renders"},
		{change: "-cache 1", undecided: "timeout_fires cancels fallback_renders fault_hits", moot: "recovers"},
	}},
	{scenario: "breaker-hang", targets: []target{
		ours, gobreaker,
		{change: "-timeout 0 -threshold 0 -limit 3", fails: "breaker_opens"},
		{change: "-timeout 0 -bug small-pool", fails: "breaker_opens"},
		{change: "-bug crash", fails: "breaker_opens service_alive"},
	}},
	{scenario: "flaky", targets: []target{
		{change: "-library retryablehttp -attempts 2"},
		{change: "-bug leak", fails: "cancels", needsIDs: "timeout_fires"},
		{change: "-bug leak -attempts 2", fails: "cancels", needsIDs: "timeout_fires"},
		{change: "-timeout 0", fails: "timeout_fires cancels fallback_renders"},
		{change: "-fallback=false", fails: "fallback_renders"},
	}},
	{scenario: "impatient", targets: []target{
		ours,
		{change: "-timeout 0", fails: "timeout_fires"},
	}},
	{scenario: "retry-after", targets: []target{
		{change: "-library resilience", needsIDs: "retries"},
		{change: "-library failsafe", needsIDs: "retries"},
		{change: "-library retryablehttp", needsIDs: "retries"},
		{change: "-library retryablehttp -bug ignore-retry-after", fails: "retries"},
	}},
	{scenario: "outbox", targets: []target{
		gobreaker,
		{change: "-outbox=false", fails: "delivered"},
	}},
	{scenario: "attempts", targets: []target{
		{change: "-library resilience", needsIDs: "retries"},
		{change: "-library failsafe", needsIDs: "retries"},
		{change: "-library retryablehttp", needsIDs: "retries"},
		{change: "-library retryablehttp -attempts 4", fails: "retries"},
		{change: "-library failsafe -attempts 2", fails: "retries"},
	}},
	{scenario: "deadline", targets: []target{
		{change: "-library resilience", needsIDs: "deadline_propagates"},
		{change: "-library failsafe", fails: "deadline_propagates"},
		{change: "-bug stale-deadline", fails: "deadline_propagates", needsIDs: "deadline_propagates"},
	}},
	{scenario: "failover", targets: []target{
		ours,
		{change: "-standby=", fails: "fails_over"},
	}},
	{scenario: "nginx", variable: "next_upstream", programs: []string{"nginx"}, targets: []target{
		{change: "http_503"},
		{change: "error timeout", fails: "fails_over"},
	}},
	{scenario: "responses", untraced: true, targets: []target{
		gobreaker,
		{change: "-fallback=false", fails: "responses"},
		{change: "-timeout 0", fails: "responses"},
	}},
	{scenario: "metrics", untraced: true, targets: []target{
		ours,
		{change: "-threshold 0", fails: "metric"},
	}},
	{scenario: "bulkhead", targets: []target{
		ours, failsafe,
		{change: "-limit 0", fails: "bulkhead_holds"},
		{change: "-library failsafe -limit 5", fails: "bulkhead_holds"},
	}},
	{scenario: "writes", targets: []target{
		ours, retryablehttp,
		{change: "-library retryablehttp -key=false", fails: "no_duplicate_writes"},
		{change: "-library failsafe -bug fresh-key", fails: "no_duplicate_writes"},
	}},
	{scenario: "not-found", targets: []target{
		ours, failsafe, gobreaker,
		{change: "-library gobreaker -bug count-404", fails: "breaker_stays_closed"},
	}},
}
