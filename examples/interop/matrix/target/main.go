// Target is a service whose timeout, retries, breaker and other defences are all flags, so that the right verdict
// of every check is known beforehand. It passes each request for /work on to one dependency.
package main

import (
	"flag"
	"log"
	"net/http"
	"slices"
	"time"
)

// settings are all off at their zero value, but for attempts and probes, which start at 1.
type settings struct {
	listen, dependency, standby, library string

	timeout, budget     time.Duration
	attempts            int
	backoff, maxBackoff time.Duration
	jitter              bool
	threshold, probes   int
	cooldown            time.Duration
	limit               int

	workers    int
	cacheHits  float64
	work, poll time.Duration

	fallback, outbox, follow, forward, key bool
	alertURL                               string
	bug                                    bug
}

// libraries wrap a transport in the settings' defences: retries outermost, and the timeout around each attempt.
var libraries = map[string]func(settings, *monitor, http.RoundTripper) http.RoundTripper{
	"resilience":    withResilience,
	"failsafe":      withFailsafe,
	"gobreaker":     withGobreaker,
	"retryablehttp": withRetryablehttp,
}

func main() {
	s := parseFlags()
	protect, known := libraries[s.library]
	switch {
	case !known:
		log.Fatalf("unknown library %q", s.library)
	case s.bug != "" && !slices.Contains(bugs, s.bug):
		log.Fatalf("unknown bug %q; choose from %v", s.bug, bugs)
	case s.library != "resilience" && s.standby != "":
		log.Fatal("-standby needs -library resilience")
	}

	if s.workers > 0 && !isWorker() {
		log.Fatal(superviseWorkers(s.workers))
	}
	if s.poll > 0 {
		go pollHealth(s)
	}

	mux := http.NewServeMux()
	watcher := newMonitor(s, mux)
	mux.Handle("/work", &service{settings: s, transport: protect(s, watcher, newWire(s))})
	if isWorker() {
		log.Fatal(serveAsWorker(s.listen, mux))
	}
	log.Fatal(http.ListenAndServe(s.listen, mux))
}

func parseFlags() (s settings) {
	flag.StringVar(&s.listen, "listen", "127.0.0.1:8080", "address to serve on")
	flag.StringVar(&s.dependency, "dependency", "", "URL of the dependency")
	flag.StringVar(&s.standby, "standby", "", "URL of an instance to fail over to")
	flag.StringVar(&s.library, "library", "resilience", "resilience, failsafe, gobreaker or retryablehttp")
	flag.DurationVar(&s.timeout, "timeout", 0, "limit of each attempt")
	flag.DurationVar(&s.budget, "budget", 0, "limit of a whole request")
	flag.IntVar(&s.attempts, "attempts", 1, "attempts of a failing call, the first included")
	flag.DurationVar(&s.backoff, "backoff", 0, "pause before the first retry; it doubles for each one")
	flag.DurationVar(&s.maxBackoff, "max-backoff", time.Minute, "longest pause")
	flag.BoolVar(&s.jitter, "jitter", false, "randomise the pauses")
	flag.IntVar(&s.threshold, "threshold", 0, "failed attempts in a row that open the breaker")
	flag.DurationVar(&s.cooldown, "cooldown", time.Second, "how long the breaker stays open")
	flag.IntVar(&s.probes, "probes", 1, "calls let through while half-open")
	flag.IntVar(&s.limit, "limit", 0, "calls in flight, beyond which requests are refused")
	flag.IntVar(&s.workers, "workers", 0, "processes that share the port, each with defences of its own")
	flag.Float64Var(&s.cacheHits, "cache", 0, "share of requests that are answered without a call")
	flag.DurationVar(&s.work, "work", 0, "longest time that a request takes before its call")
	flag.DurationVar(&s.poll, "poll", 0, "pause between health checks of the dependency")
	flag.BoolVar(&s.fallback, "fallback", false, `answer 200 {"status":"queued"} in place of 502`)
	flag.BoolVar(&s.outbox, "outbox", false, "keep sending a failed call in the background")
	flag.BoolVar(&s.follow, "follow", false, "end a call when the request's own caller leaves")
	flag.BoolVar(&s.forward, "forward", false, "pass on traceparent and X-Request-Id")
	flag.BoolVar(&s.key, "key", false, "send an idempotency key")
	flag.StringVar(&s.alertURL, "alert-url", "", "webhook to tell when the breaker opens and closes")
	flag.StringVar((*string)(&s.bug), "bug", "", "one mistake to make; see bugs.go")
	flag.Parse()
	return s
}

// failed tells whether an attempt counts against the dependency.
func (s settings) failed(resp *http.Response, err error) bool {
	return err != nil || resp.StatusCode >= 500 || s.bug == count404 && resp.StatusCode == http.StatusNotFound
}
