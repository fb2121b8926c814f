package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/format"
)

// Row is one row of a dependency's table. Its text may come from the target.
type Row struct{ Label, Text string }

// Heading names the table of a use of the dependency.
func (d Dependency) Heading(u Use) string {
	names := format.List(append([]string{d.Name}, u.Replicas...))
	if len(u.Standbys) > 0 {
		names += ", standby " + format.List(u.Standbys)
	}
	if u.Traffic == "" {
		return names + ", called without any request"
	}
	return names + ", called by " + u.Traffic
}

// Rows words a use of the dependency. It says what was seen and for how long it was looked for, never that there is none.
func (d Dependency) Rows(u Use) []Row {
	var rows []Row
	add := func(label, text string) { rows = append(rows, Row{label, cmp.Or(text, "not measured")}) }
	add("Dependence", u.dependence())
	add("Healthy", d.healthy(u))
	add("Timeout", d.timeout(u))
	add("Attempts", u.attempts(d.TCP))
	if !u.Healthy.Background {
		add("Breaker", u.Breaker.Describe(d.callWord()))
		if u.Breaker.Opened() {
			add("Cooldown", u.Breaker.Cooldown.String())
			add("Probes", u.probes())
		}
		add("Concurrency", u.concurrency(d.callWord()))
	}
	for _, f := range u.Failovers {
		add("On "+f.Reaction.Fault.Title()+" from "+f.Down, f.text())
	}
	quoted := map[string]Reaction{}
	for _, r := range u.Reactions {
		const worthQuotingOnce = 32
		if first, known := quoted[r.Body]; known && first.Status == r.Status && len(r.Body) > worthQuotingOnce {
			r.Body = "as on " + first.title()
		} else if !known && r.Changed && r.Error == "" {
			quoted[r.Body] = r
		}
		add("On "+r.title(), strings.Join(d.describe(u, r), "; "))
	}
	if u.Healthy.Writes {
		add("Duplicate writes", u.duplicates())
	}
	add("Recovery", u.Recovery.text())
	for _, point := range u.BreakingPoints {
		add("Breaking "+point.Kind, point.text())
	}
	return rows
}

func (d Dependency) callWord() string {
	if d.TCP {
		return "connection"
	}
	return "call"
}

func (u Use) dependence() string {
	tried, fatal := u.outages()
	long, _ := u.Reaction(LongOutage)
	switch {
	case u.Healthy.Background:
		return "in the background: no request waits for these calls"
	case u.survivesOneDown() && len(fatal) > 0:
		return "redundant: requests were served with any one of them down, and fail with all"
	case len(fatal) > 0:
		return "hard: requests fail on " + titles(fatal)
	case long.Failed > 0:
		return fmt.Sprintf("soft for %v: requests were served from a cache, and then failed", long.Lasted)
	case len(tried) > 0:
		return "soft: requests were served despite " + titles(tried)
	}
	return ""
}

func titles(reactions []Reaction) string {
	var words []string
	for _, r := range reactions {
		words = append(words, r.Fault.Title())
	}
	return format.List(words)
}

func (d Dependency) healthy(u Use) string {
	calls := format.Count(u.Healthy.Calls, "call")
	if d.TCP {
		calls = format.Count(u.Healthy.Calls, "new connection")
	}
	if u.Traffic == "" {
		return fmt.Sprintf("%s, at most %v apart", calls, u.Healthy.CallGap)
	}
	return calls + " in " + format.Count(u.Healthy.Requests, "request")
}

func (d Dependency) timeout(u Use) string {
	t := u.Timeout
	if t == nil {
		return ""
	}
	text := t.String()
	if t.Seen && !t.Released {
		text += ", leaving the " + d.callWord() + " open"
	}
	if r, _ := u.Reaction(Hang); t.Seen && len(r.TurnsTo) > 0 {
		text += ", or the delay of a hedge"
	}
	if r, _ := u.Reaction(StalledBody); t.Seen && r.holdsRequest(u) {
		text += " for the headers, not for the body"
	}
	if r, _ := u.Reaction(TrickledBody); t.Seen && r.holdsRequest(u) {
		text += " for each read, not for the whole call"
	}
	if t.Detached && !u.Healthy.Background {
		text += "; requests do not wait for it"
	}
	source := ""
	if d.Stub {
		source = " against a stub"
	} else if d.TCP {
		source = " for whole requests"
	}
	return fmt.Sprintf("%s (healthy p99 %v%s; suggested %v)", text, u.Healthy.CallP99, source, t.Suggested)
}

func (t *Timeout) String() string {
	if !t.Seen {
		return "not seen within " + t.After.String()
	}
	return t.After.String()
}

// Count is the number of attempts, as far as it is known.
func (r *Retries) Count() string {
	if r.AtLeast {
		return fmt.Sprintf("at least %d", r.Attempts)
	}
	return fmt.Sprint(r.Attempts)
}

func (u Use) attempts(tcp bool) string {
	r := u.Retries
	if r == nil {
		return ""
	}
	var pauses []string
	for _, pause := range r.Pauses {
		pauses = append(pauses, pause.String())
	}
	var retried []Reaction
	for _, other := range u.Reactions {
		if other.Fault.TakesAway() && other.Attempts > 1 || other.Fault == BriefRefusal && other.Requests > 0 && !other.Changed {
			retried = append(retried, other)
		}
	}
	switch {
	case r.Background && u.Healthy.Background && len(pauses) > 0:
		return r.Count() + ", pausing " + format.List(pauses)
	case r.Background && u.Healthy.Background:
		return "a failed call is made again later"
	case len(pauses) == 0 && len(retried) > 0:
		return fmt.Sprintf("%s on %s; it tries again on %s", r.Count(), u.Outage().Fault.Title(), titles(retried))
	case r.Background:
		return r.Count() + "; they go on after the request is answered"
	case len(pauses) == 0:
		return r.Count() + "; no retry seen on " + u.Outage().Fault.Title()
	case tcp:
		return fmt.Sprintf("%s connections for one request, pausing %s", r.Count(), format.List(pauses))
	}
	return fmt.Sprintf("%s, pausing %s; %g× the healthy calls", r.Count(), format.List(pauses), r.Amplification)
}

// Describe says when it opened, or how long it was not seen to. A call is named by the given word.
func (b *Breaker) Describe(call string) string {
	if b == nil {
		return ""
	}
	var withstood []string
	for _, s := range b.Withstood {
		withstood = append(withstood, fmt.Sprintf("%v of %s (%s)", s.Took, s.Fault.Title(), format.Count(s.Calls, call)))
	}
	unseen := "not seen within " + strings.Join(withstood, " or ")
	if !b.Opened() {
		return unseen
	}
	text := "opens after " + b.opensAfter(call)
	if b.Copies > 1 {
		text += fmt.Sprintf(", for each of %d workers or replicas", b.Copies)
	}
	if len(withstood) > 0 {
		text += " on " + b.Fault.Title() + "; " + unseen
	}
	return text
}

func (b *Breaker) opensAfter(call string) string {
	if b.Threshold > 0 {
		return format.Count(b.Threshold, "failed "+call) + " in a row"
	}
	var counts []string
	for _, o := range b.Openings {
		counts = append(counts, when(!o.Exact, "about ")+fmt.Sprint(o.Calls))
	}
	text := strings.Join(counts, ", then ") + " failed " + call + "s"
	if slices.ContainsFunc(b.Openings, func(o Streak) bool { return o.Calls != b.MostCalls() }) {
		text += ", as if by their rate"
	}
	return text
}

func (c *Cooldown) String() string {
	switch {
	case c == nil:
		return ""
	case !c.Seen:
		return "no probe seen within " + c.After.String()
	case c.Grows:
		return c.After.String() + " at first, and longer after a failed probe"
	case c.Low == 0:
		return "at most " + c.High.String()
	case c.High-c.Low > c.High/5:
		return fmt.Sprintf("between %v and %v", c.Low, c.High)
	}
	return c.After.String()
}

func (u Use) probes() string {
	switch p := u.Breaker.Probes; {
	case p == nil:
		return ""
	case !p.Seen:
		return fmt.Sprintf("no limit seen within %d at once", p.Calls)
	case u.Limit != nil && u.Limit.Seen && p.Calls >= u.Limit.Calls:
		return fmt.Sprintf("%d at once, which is the concurrency limit", p.Calls)
	default:
		return fmt.Sprintf("%d at once", p.Calls)
	}
}

func (u Use) concurrency(call string) string {
	switch l := u.Limit; {
	case l == nil:
		return ""
	case len(l.Unsteady) > 0:
		return fmt.Sprintf("not measured: %s gave no steady count, and the highest was %s at once",
			format.Count(len(l.Unsteady), "burst"), format.Count(l.Calls, call))
	case !l.Seen:
		return "no limit seen within " + format.Count(l.Calls, call) + " at once"
	case l.Each > 0:
		return format.Count(l.Calls, call) + " at once for each worker or replica"
	default:
		return fmt.Sprintf("%s at once; of %d requests, %d were answered without one and %d waited",
			format.Count(l.Calls, call), l.Sent, l.Refused, l.Sent-l.Calls-l.Refused)
	}
}

func (f Failover) text() string {
	r := f.Reaction
	switch {
	case f.Settled && r.Failed == 0:
		return fmt.Sprintf("the others served all %s", format.Count(r.Requests, "request"))
	case f.Settled:
		return fmt.Sprintf("the others took over after %v and %s", f.After, format.Count(r.Failed, "failed request"))
	}
	return r.Outcome()
}

func (r Reaction) title() string {
	if r.Fault == Slow {
		return r.Latency.String() + " latency"
	}
	return r.Fault.Title()
}

// Outcome tells what the user got.
func (r Reaction) Outcome() string {
	status := fmt.Sprint(r.Status)
	if r.ExitCode != "" {
		status = "exit status " + r.ExitCode
	}
	text := strings.TrimSpace(status + " " + r.Body)
	if r.Error != "" {
		text = r.Error
	} else if !r.Changed {
		text = status + ", much as when healthy"
	}
	if wait := r.Wait.String(); !strings.HasPrefix(r.Error, "no whole answer") { // That names the time already.
		text += ", after " + wait
	}
	if r.Failed > 0 && r.Failed < r.Requests {
		text += fmt.Sprintf(" (%d of %d requests)", r.Failed, r.Requests)
	}
	return text
}

// describe lists what is worth saying about a reaction.
func (d Dependency) describe(u Use, r Reaction) []string {
	stall, repeat, settled := value(r.Stall), value(r.Repeat), value(r.Settled)
	attempts := format.Count(r.Attempts, "attempt")
	if d.TCP {
		attempts = format.Count(r.Attempts, "connection")
	}
	return slices.DeleteFunc([]string{
		when(r.Requests > 0 && (!settled.Seen || r.Failed > 0 || r.Changed), "%s", r.Outcome()),
		when(u.Healthy.Background && stall.Samples > 0, "timeout %v", &stall),
		when(r.Attempts > 1 || u.Healthy.Background && r.Attempts > 0 && r.Repeat != nil && !repeat.Seen, "%s%s%s", attempts,
			when(r.ignoresRetryAfter(), ", ignoring Retry-After"), when(r.HonoursRetryAfter(), ", honouring Retry-After")),
		when(r.Replays > 0, "%s of a call cut on a reused connection", format.Count(r.Replays, "replay")),
		when(repeat.Seen, "the call was made again after %v, and succeeded", repeat.After),
		when(r.Repeat != nil && !repeat.Seen && u.Healthy.Background, "not made again within %v", repeat.After),
		when(r.Fault == NotFound && r.StoppedAfter > 0, "calls stopped after %d", r.StoppedAfter),
		when(r.Fault == NotFound && r.StoppedAfter == 0 && u.Breaker.Opened(), "the breaker stayed closed for %s", format.Count(r.Requests, "request")),
		when(settled.Seen, "healthy again after %v", settled.After),
		when(r.Settled != nil && !settled.Seen, "not healthy again within %v", settled.After),
		when(r.Lasted > 0, "requests were served for %s%v", when(r.Failed == 0, "all of "), r.Lasted),
		when(r.Outlived > 0, "a cache served that for %v after the fault", r.Outlived),
		when(r.leaksBody(), "the call was left open"),
		when(len(r.TurnsTo) > 0, "turns to %s", format.List(r.TurnsTo)),
	}, func(part string) bool { return part == "" })
}

func (u Use) duplicates() string {
	switch r, tried := u.Reaction(LostReply); {
	case !tried || r.Attempts == 0 && r.Duplicates == 0:
		return ""
	case r.Duplicates > 0:
		return fmt.Sprintf("the upstream got one write %d times, without one idempotency key", r.Duplicates+1)
	case r.Attempts > 1 || r.Replays > 0 || value(r.Repeat).Seen:
		return "not seen: the repeats kept their idempotency key, or had no effect"
	case r.Repeat != nil:
		return fmt.Sprintf("not seen: a write whose reply was lost was not repeated within %v", r.Repeat.After)
	}
	return "not seen: a write whose reply was lost was not repeated for its request"
}

func (r *Recovery) text() string {
	switch {
	case r == nil:
		return ""
	case !r.Seen:
		return fmt.Sprintf("not seen within %v of the end of %s", r.After, r.From)
	}
	return fmt.Sprintf("within %v each time", r.After)
}

func (p BreakingPoint) text() string {
	var parts []string
	if p.Broke != "" {
		parts = append(parts, "broke at "+p.Broke)
	}
	if p.Held != "" {
		parts = append(parts, "held at "+p.Held)
	}
	if p.Inconclusive != "" {
		parts = append(parts, "the search ended early: "+p.Inconclusive)
	}
	return strings.Join(parts, "; ")
}

func (p Pair) String() string {
	return fmt.Sprintf("%s without %s and %s: %s", p.Traffic, p.Dependencies[0], p.Dependencies[1], p.Reaction.Outcome())
}

// Unused words a dependency without uses, which only a whole audit can tell from one that it did not reach.
func (r Report) Unused(d Dependency) string {
	switch {
	case d.PartOf != "":
		return "audited together with " + d.PartOf
	case r.Ending == history.Completed || r.Ending == NoCalls:
		return "not audited: no traffic was seen to call it again and again while all was healthy"
	}
	return "not audited"
}
