package audit

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
)

// longWait is one that users notice, and that ties up a worker for many times its usual share.
const longWait = Duration(time.Second)

// Outage is the reaction to the plainest failure that was tried. It is zero if none was.
func (u Use) Outage() Reaction {
	for _, fault := range outages {
		if r, tried := u.Reaction(fault); tried {
			return r
		}
	}
	return Reaction{}
}

func duplicateWrites(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(LostReply)
	if u.Healthy.Background {
		// Delivery at least once is the usual promise of a queue, and its receivers often expect it.
		return r.shows(r.Duplicates > 0, "One write reached the upstream %d times, in the background.", r.Duplicates+1).ranked(Medium)
	}
	return r.shows(r.Duplicates > 0, "One request's write reached the upstream %d times.", r.Duplicates+1)
}

// losesBackgroundWork leaves out reads, which the next one makes up for.
func losesBackgroundWork(d Dependency, u Use) sighting {
	r := u.Outage()
	writes := d.TCP && d.Store == "" || u.Healthy.Writes || d.Store != history.KeyValue && u.makes(history.IdempotentWrite)
	// The fault lasts for a few attempts only, so work that was still being retried would have got through.
	lost := u.Healthy.Background && writes && r.Repeat != nil && !r.Repeat.Seen
	return r.shows(lost, "A call that no request waited for met %s%s, and was not made again within %v.",
		r.Fault.Title(), when(r.Attempts > 1, " in %d attempts", r.Attempts), value(r.Repeat).After)
}

func (u Use) makes(role history.Role) bool {
	return slices.ContainsFunc(u.Healthy.Operations, func(o Operation) bool { return o.Role == role })
}

func acceptsPartialBody(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(CutBody)
	return r.shows(r.Partial != nil, "The body broke off after its first byte, and the user got %s.", r.Outcome())
}

func hidesFailedWrite(d Dependency, u Use) sighting {
	r, _ := u.Reaction(ReadOnly)
	return r.shows(d.Store == history.Database && r.Requests > 0 && !r.Changed && len(r.TurnsTo) == 0 && !value(r.Repeat).Seen,
		"The server refused every write, and the user got %s.", r.Outcome())
}

func notRecovered(_ Dependency, u Use) sighting {
	r := value(u.Recovery)
	return sighting{text: when(u.Recovery != nil && !r.Seen, "Requests were not back to normal %v after the end of %s.", r.After, r.From), proof: r.proof}
}

func keepsDeadConnections(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(SilentDrop)
	return r.shows(r.Settled != nil && !r.Settled.Seen, "Its connections went silent while new ones worked. After %v the user still got %s.", value(r.Settled).After, r.Outcome())
}

func staleDNS(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(DNSMoved)
	return r.shows(r.Settled != nil && !r.Settled.Seen, "The name got a new address, and requests were not back to normal %v later.", value(r.Settled).After)
}

func noTimeout(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(Hang)
	t := value(u.Timeout)
	seen := r.shows(t.Samples > 0 && !t.Seen, "The target had not given up on a call after %v.", t.After)
	if t.Detached {
		return seen.ranked(Medium)
	}
	return seen
}

// holdsRequest reports whether a stall kept a request waiting for well over the timeout of a call that hangs.
func (r Reaction) holdsRequest(u Use) bool {
	stall, t := value(r.Stall), value(u.Timeout)
	return t.Seen && stall.Samples > 0 && !stall.Seen && !stall.Detached && stall.After >= 3*t.After
}

func noBodyTimeout(_ Dependency, u Use) sighting {
	timeout := value(u.Timeout).After
	if r, _ := u.Reaction(StalledBody); r.holdsRequest(u) {
		return r.shows(true, "It waits %v for the headers, but had not given up on a stalled body after %v.", timeout, r.Stall.After)
	}
	// A body that keeps coming is rarer than one that stops, and a proxy has to let long downloads pass.
	r, _ := u.Reaction(TrickledBody)
	return r.shows(r.holdsRequest(u), "Its timeout of %v is for each read: a body that came a byte at a time held a request for %v.", timeout, value(r.Stall).After).ranked(Medium)
}

func unboundedRetryAfter(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(LongWait)
	return r.shows(r.Unanswered, "A 429 asked for an hour's wait, and the user got %s.", r.Outcome())
}

func noConnectTimeout(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(Blackhole)
	t := value(u.Timeout)
	return r.shows(r.Unanswered && t.Seen && r.Wait >= 3*t.After, "It gives up on a call after %v, but while connecting went unanswered the user got %s.", t.After, r.Outcome())
}

func noDNSTimeout(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(DNSTimeout)
	t := value(u.Timeout)
	return r.shows(r.Unanswered && t.Seen && r.Wait >= 3*t.After, "It gives up on a call after %v, but while the name server said nothing the user got %s.", t.After, r.Outcome())
}

func noQueryTimeout(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(SlowQuery)
	return r.shows(r.holdsRequest(u), "It had not given up on a slow query after %v.", value(r.Stall).After)
}

func noFailover(_ Dependency, u Use) sighting {
	i := slices.IndexFunc(u.Failovers, func(f Failover) bool { return f.stuck() && f.Reaction.Failed > 0 })
	if i < 0 {
		return sighting{}
	}
	f := u.Failovers[i]
	return f.Reaction.shows(true, "With only %s down, the user got %s.", f.Down, f.Reaction.Outcome())
}

func counts404(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(NotFound)
	return r.shows(r.StoppedAfter > 0 && u.Breaker.Opened(), "Requests stopped calling after %s had been answered 404.", format.Count(r.StoppedAfter, "call"))
}

// hardDependency ranks a cache, which a service can do without, far above its database, which it cannot.
func hardDependency(d Dependency, u Use) sighting {
	_, fatal := u.outages()
	if len(fatal) == 0 || len(u.Failovers) > 0 {
		return sighting{}
	}
	r := fatal[0]
	if r.Fault == Hang && !value(u.Timeout).Seen {
		return sighting{} // That is the lack of a timeout, which has its own finding.
	}
	seen := r.shows(true, "On %s, the user got %s.", r.Fault.Title(), r.Outcome())
	switch {
	case d.isCacheFor(u):
		seen.severity, seen.title = High, "Requests fail without a cache"
	case d.Store == history.Database:
		seen.severity = Low
	}
	return seen
}

// ownData matches the keys of what a store holds the only copy of.
var ownData = regexp.MustCompile(`(?i)sess|token|auth|cart|queue|job|lock`)

// isCacheFor reports whether a store is called a cache, or is only ever read and filled.
func (d Dependency) isCacheFor(u Use) bool {
	holdsOwnData := func(u Use) bool {
		return u.Healthy.Writes || slices.ContainsFunc(u.Healthy.Operations, func(o Operation) bool { return ownData.MatchString(o.Key) })
	}
	named := strings.Contains(strings.ToLower(d.Name), "cache")
	return d.Store == history.KeyValue && !holdsOwnData(u) && (named || !d.TCP && !slices.ContainsFunc(d.Uses, holdsOwnData))
}

// partialFallback leaves out a 404 or a 429 that is handed on, which may be meant, and a body that breaks off while it
// is being passed on, when it is too late for another answer.
func partialFallback(_ Dependency, u Use) sighting {
	if tried, fatal := u.outages(); len(tried) == 0 || len(fatal) > 0 {
		return sighting{}
	}
	for _, fault := range []Fault{Throttled, NotFound, LostReply, CutBody, ReadOnly} {
		if r, _ := u.Reaction(fault); r.Fatal() && (r.Error != "" && fault != CutBody || r.Status >= http.StatusInternalServerError) {
			return r.shows(true, "Requests survive an outage, but on %s the user got %s.", fault.Title(), r.Outcome())
		}
	}
	return sighting{}
}

func retryStorm(_ Dependency, u Use) sighting {
	// Three attempts are many libraries' default, and already treble the load. More than that are a choice.
	const storm, severe = 2.5, 3.5
	r, b := u.Outage(), value(u.Breaker)
	if len(b.Withstood) == 0 || r.Attempts < 2 {
		return sighting{}
	}
	s := b.Withstood[0]
	healthy := float64(u.Healthy.Calls) / float64(u.Healthy.Requests) * float64(1+len(u.Replicas)+len(u.Standbys))
	load := float64(s.Calls) / float64(s.Requests) / healthy
	seen := r.shows(load > storm, "%d requests made %d calls in %v of %s, and nothing slowed them.", s.Requests, s.Calls, s.Took, s.Fault.Title())
	if load > severe {
		return seen.ranked(High)
	}
	return seen
}

func noConflictRetry(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(Conflict)
	return r.shows(r.Failed > 0, "One write met a conflict, and the user got %s.", r.Outcome())
}

func (r Reaction) leaksBody() bool { return r.LeftOpen.D() > releaseGrace }

func leaksErrorBodies(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(SlowError)
	return r.shows(r.leaksBody(), "The connection of a 503 was not used again, and was still open %v after the request had been answered.", r.LeftOpen)
}

func cachesErrors(_ Dependency, u Use) sighting {
	for _, fault := range []Fault{Unavailable, Throttled, NotFound} {
		r, _ := u.Reaction(fault)
		seen := r.shows(r.Outlived > 0, "Users still got %d for %v after the end of %s.", r.Status, r.Outlived, fault.Title())
		if seen.text != "" && fault == NotFound {
			return seen.ranked(Low) // Many caches are told to keep a 404.
		}
		if seen.text != "" {
			return seen
		}
	}
	return sighting{}
}

func ignores503(d Dependency, u Use) sighting {
	// A balancer that ejects a replica counts broken connections, and leaves answers to the replica.
	return u.Outage().shows(u.Breaker.Opened() && len(u.Breaker.Withstood) > 0 && len(u.Failovers) == 0, "It %s.", u.Breaker.Describe(d.callWord()))
}

// noBreaker advises one only where its lack makes users wait, and the service has something better to do.
func noBreaker(d Dependency, u Use) sighting {
	hang, _ := u.Reaction(Hang)
	if !value(u.Timeout).Seen {
		hang = Reaction{}
	}
	r := slices.MaxFunc([]Reaction{u.Outage(), hang}, func(a, b Reaction) int { return cmp.Compare(a.Wait, b.Wait) })
	hurts := r.Wait >= longWait && d.Store != history.Database && !u.survivesOneDown()
	seen := r.shows(hurts && u.Breaker != nil && !u.Breaker.Opened(), "On %s a request waits %v, and a breaker was %s.", r.Fault.Title(), r.Wait, u.Breaker.Describe(d.callWord()))
	if r.Fatal() {
		return seen.ranked(Low) // It would only get its error sooner.
	}
	return seen
}

func leaksCalls(d Dependency, u Use) sighting {
	r, _ := u.Reaction(Hang)
	t := value(u.Timeout)
	// A client that shares one connection among all its commands cannot close it for one of them.
	// A database's driver may send a cancel request and wait for the server's word, which a hang keeps from it.
	slow, _ := u.Reaction(SlowQuery)
	leaks := t.Seen && !t.Released && d.Protocol != "redis" && !value(slow.Stall).Released
	return r.shows(leaks, "The target gave up after %v, and did not close the %s with that.", t.After, d.callWord())
}

// noBackoff lets off a pool that redials, and a balancer that goes on to the next replica.
func noBackoff(d Dependency, u Use) sighting {
	const atOnce = Duration(10 * time.Millisecond)
	r := value(u.Retries)
	retries := !d.TCP && len(r.Pauses) > len(u.Replicas)+len(u.Standbys)
	return u.Outage().shows(retries && slices.Max(r.Pauses) < atOnce, "%s attempts came less than %v apart.", r.Count(), atOnce)
}

func ignoresRetryAfter(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(Throttled)
	return r.shows(r.ignoresRetryAfter() && r.Attempts > 1+len(u.Replicas)+len(u.Standbys), "Asked to wait %v, the target tried again after %v.", retryAfter, r.Pause)
}

func retries404(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(NotFound)
	return r.shows(r.Attempts > 1+len(u.Replicas)+len(u.Standbys), "One request made %d attempts.", r.Attempts)
}

func failsWhenSlow(_ Dependency, u Use) sighting {
	r, _ := u.Reaction(Slow)
	return r.shows(r.Failed*2 > r.Requests && u.Healthy.Calls <= u.Healthy.Requests, "With %v of latency, the user got %s.", r.Latency, r.Outcome())
}

func tightTimeout(d Dependency, u Use) sighting {
	r, _ := u.Reaction(Hang)
	t := value(u.Timeout)
	return r.shows(t.Seen && !d.Stub && !d.TCP && t.After < 2*u.Healthy.CallP99, "It is %v, and the healthy p99 is %v; %v is suggested.", t.After, u.Healthy.CallP99, t.Suggested)
}

func looseTimeout(d Dependency, u Use) sighting {
	r, _ := u.Reaction(Hang)
	t := value(u.Timeout)
	return r.shows(t.Seen && !t.Detached && !d.Stub && t.After > 2*longWait+longWait/10 && t.After > 10*t.Suggested,
		"It is %v, and the healthy p99 is %v; %v is suggested.", t.After, u.Healthy.CallP99, t.Suggested)
}

// noLimit advises one only where calls hang for long enough to pile up.
func noLimit(d Dependency, u Use) sighting {
	l, t := value(u.Limit), value(u.Timeout)
	piles := l.Sent > 0 && l.Calls >= l.Sent && (!t.Seen || t.After >= longWait && !u.Breaker.Opened())
	return sighting{text: when(piles, "%s hung at once.", format.Count(l.Calls, d.callWord())), proof: l.proof}
}
