package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

// Fact is one row of a dependency's table. Its text may come from the target.
type Fact struct {
	Label, Text string
	// Measured is false for an experiment that was not made, and for a row that only sums up others.
	Measured bool
}

// Facts words a use of the dependency. It says what was seen and for how long it was looked for, never that there is none.
func (d Dependency) Facts(u Use) []Fact {
	var facts []Fact
	add := func(label, text string) { facts = append(facts, Fact{label, cmp.Or(text, "not measured"), text != ""}) }
	sum := func(label, text string) { facts = append(facts, Fact{label, cmp.Or(text, "not measured"), false}) }
	sum("Dependence", u.dependence())
	sum("Healthy", d.healthy(u.Healthy))
	add("Timeout", d.timeout(u))
	add("Attempts", u.Retries.text(d.TCP))
	add("Breaker", u.Breaker.Describe(d.callWord()))
	if u.Breaker.Opened() {
		add("Cooldown", u.Breaker.Cooldown.String())
		add("Probes", u.probes())
	}
	add("Concurrency", u.Limit.text(d.callWord()))
	for _, r := range u.Reactions {
		add("On "+r.title(), r.Outcome()+d.extras(u, r))
	}
	if u.Healthy.Writes {
		add("Duplicate writes", u.duplicates())
	}
	sum("Recovery", u.Recovery.text())
	for _, point := range u.BreakingPoints {
		add("Breaking "+point.Kind, point.text())
	}
	return facts
}

func (d Dependency) callWord() string {
	if d.TCP {
		return "connection"
	}
	return "call"
}

func (u Use) dependence() string {
	tried, fatal := u.Outages()
	switch {
	case len(fatal) > 0:
		return "hard: requests fail on " + titles(fatal)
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
	return list(words)
}

func list(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

func (d Dependency) healthy(h Healthy) string {
	calls := display.Count(h.Calls, "call")
	if d.TCP {
		calls = display.Count(h.Calls, "new connection")
	}
	return calls + " in " + display.Count(h.Requests, "request")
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
	if t.Detached {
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

func (r *Retries) text(tcp bool) string {
	if r == nil {
		return ""
	}
	var pauses []string
	for _, pause := range r.Pauses {
		pauses = append(pauses, pause.String())
	}
	switch {
	case r.Background:
		return r.Count() + "; they go on after the request is answered"
	case len(pauses) == 0:
		return r.Count() + "; no retry seen"
	case tcp:
		return fmt.Sprintf("%s connections for one request, pausing %s", r.Count(), display.Shorten(list(pauses), 80))
	}
	return fmt.Sprintf("%s, pausing %s; %g× the healthy calls", r.Count(), display.Shorten(list(pauses), 80), r.Amplification)
}

// Describe says when it opened, or how long it was not seen to. A call is named by the given word.
func (b *Breaker) Describe(call string) string {
	if b == nil {
		return ""
	}
	var withstood []string
	for _, s := range b.Withstood {
		withstood = append(withstood, fmt.Sprintf("%v of %s (%s)", s.Took, s.Fault.Title(), display.Count(s.Calls, call)))
	}
	unseen := "not seen within " + strings.Join(withstood, " or ")
	if !b.Opened() {
		return unseen
	}
	text := "opens after " + b.opensAfter(call)
	if len(withstood) > 0 {
		text += " on " + b.Fault.Title() + "; " + unseen
	}
	return text
}

func (b *Breaker) opensAfter(call string) string {
	if b.Threshold > 0 {
		return display.Count(b.Threshold, "failed "+call) + " in a row"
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

func (l *Limit) text(call string) string {
	switch {
	case l == nil:
		return ""
	case !l.Seen:
		return "no limit seen within " + display.Count(l.Calls, call) + " at once"
	}
	return fmt.Sprintf("%s at once; of %d requests, %d were answered without one and %d waited",
		display.Count(l.Calls, call), l.Sent, l.Refused, l.Sent-l.Calls-l.Refused)
}

func (r Reaction) title() string {
	if r.Fault == Slow {
		return r.Latency.String() + " latency"
	}
	return r.Fault.Title()
}

// Outcome tells what the user got.
func (r Reaction) Outcome() string {
	text := strings.TrimSpace(fmt.Sprintf("%d %s", r.Status, r.Body))
	if r.Error != "" {
		text = r.Error
	} else if !r.Changed {
		text = fmt.Sprintf("%d, much as when healthy", r.Status)
	}
	if wait := r.Wait.String(); !strings.HasSuffix(r.Error, " "+wait) { // The traffic's timeout names it already.
		text += ", after " + wait
	}
	if r.Failed > 0 && r.Failed < r.Requests {
		text += fmt.Sprintf(" (%d of %d requests)", r.Failed, r.Requests)
	}
	return text
}

func (d Dependency) extras(u Use, r Reaction) string {
	var text string
	if r.Attempts > 1 && d.TCP {
		text += fmt.Sprintf("; %d connections", r.Attempts)
	} else if r.Attempts > 1 {
		text += fmt.Sprintf("; %d attempts", r.Attempts)
	}
	if r.IgnoresRetryAfter() {
		text += ", ignoring Retry-After"
	} else if r.Fault == Throttled && r.Attempts > 1 {
		text += ", honouring Retry-After"
	}
	if r.Replays > 0 {
		text += "; " + display.Count(r.Replays, "replay") + " of a call cut on a reused connection"
	}
	if r.Fault == NotFound && r.StoppedAfter > 0 {
		text += fmt.Sprintf("; calls stopped after %d", r.StoppedAfter)
	} else if r.Fault == NotFound && u.Breaker.Opened() {
		text += fmt.Sprintf("; the breaker stayed closed for %s", display.Count(r.Requests, "request"))
	}
	if len(r.TurnsTo) > 0 {
		text += "; turns to " + list(r.TurnsTo)
	}
	return text
}

func (u Use) duplicates() string {
	switch r, tried := u.Reaction(LostReply); {
	case !tried || u.Healthy.Crowded:
		return ""
	case r.Duplicates > 0:
		return fmt.Sprintf("the upstream got one write %d times, without one idempotency key", r.Duplicates+1)
	case r.Attempts > 1 || r.Replays > 0:
		return "not seen: the repeats kept their idempotency key"
	}
	return "not seen: a write whose reply was lost was not repeated"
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
func (r Report) Unused() string {
	if r.Ending == history.Completed || r.Ending == NoCalls {
		return "not audited: no traffic was seen to call it while all was healthy"
	}
	return "not audited"
}

// Shortfall tells why the audit is not whole, or is "".
func (r Report) Shortfall() string {
	if r.Ending == history.Completed {
		return ""
	}
	return fmt.Sprintf("The audit is incomplete (%s): %s", strings.ReplaceAll(string(r.Ending), "_", " "), r.Reason)
}
