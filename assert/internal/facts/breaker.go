package facts

import (
	"math"
	"slices"
	"time"
)

const (
	// MinOpenRequests is the fewest requests in a row without a call that show an open breaker. Fewer can come from
	// one pause of a target that turns requests away for some other reason.
	MinOpenRequests = 10
	// minQuietRequests in a row without a call are already unusual, where every healthy request calls.
	minQuietRequests = 3
)

// Sign is what one request tells about a breaker.
type Sign uint8

// The signs.
const (
	Called Sign = iota // it made a call, or may have
	Quiet              // it made none and was answered fast
	Slow               // it made none, but waited for something
	Lost               // it made none and got no answer
	Unseen             // a call would not have reached the proxy
)

// Step is a request, and what it tells about a breaker.
type Step struct {
	*Request
	Sign Sign
}

// Breaker infers the state of a circuit breaker from which requests make calls.
type Breaker struct {
	*Dependency
	Chosen TrafficSet
	// Usual is how the requests of the baseline called.
	Usual Usage
	// Needed is the number of requests in a row without a call that chance or a cache would not explain, and NeededFor
	// the time that they must cover.
	Needed    int
	NeededFor time.Duration

	// unusual is the number that is already worth noting.
	unusual int
	steps   []Step
	// mayBeClosed is set for a worker; see [Breaker.Workers].
	mayBeClosed func(Time) bool
}

// Breaker reads the chosen requests from the start of the first phase on. Equal choices share one result.
func (d *Dependency) Breaker(chosen TrafficSet) *Breaker {
	chosen = chosen.And(d.Callers)
	if i := slices.IndexFunc(d.breakers, func(b *Breaker) bool { return slices.Equal(b.Chosen, chosen) }); i >= 0 {
		return d.breakers[i]
	}
	b := &Breaker{Dependency: d, Chosen: chosen, Needed: MinOpenRequests, unusual: minQuietRequests}
	d.breakers = append(d.breakers, b)
	everHidden := d.HiddenBy(Always) != nil
	for request := range d.SentIn(Since(d.Baseline.From), b.Chosen) {
		sign := Slow
		switch {
		case d.Called(request):
			sign = Called
		case request.Outcome == Pending, everHidden && d.HiddenBy(request.Life()) != nil:
			sign = Unseen
		case !request.Answered():
			sign = Lost
		case request.Fast():
			sign = Quiet
		}
		b.steps = append(b.steps, Step{request, sign})
	}
	b.learnBaseline()
	return b
}

func (b *Breaker) learnBaseline() {
	b.Usual = b.Usage(b.Baseline, b.Chosen)
	gap, longest := 0, 0
	var since Time
	for _, step := range b.Steps(b.Baseline) {
		if step.Sign == Called || step.Sign == Unseen {
			gap = 0
			continue
		}
		if gap == 0 {
			since = step.Sent
		}
		gap++
		// Three times the baseline's longest gap leaves room for a cache that serves by the clock.
		longest, b.NeededFor = max(longest, gap), max(b.NeededFor, 3*(step.Sent-since))
	}
	if share := b.Usual.Share(); longest > 0 && share > 0 {
		// A balancer that takes turns leaves gaps of one length. Any other gaps are taken for chance, with odds of
		// one in a million.
		needed := int(math.Ceil(math.Log(1e-6) / math.Log(1-share)))
		if float64(longest) <= math.Round(1/share)-1 {
			needed = min(needed, 4*(longest+1))
		}
		b.Needed = max(MinOpenRequests, needed, 3*longest)
		b.unusual = b.Needed
	}
}

// Steps returns the requests that were sent in the span, with their signs.
func (b *Breaker) Steps(s Span) []Step { return during(b.steps, Step.sent, s) }

// Signs counts requests by their sign.
type Signs [Unseen + 1]int

// Seen counts the requests of which it is known whether they called.
func (s Signs) Seen() int { return s[Called] + s[Quiet] + s[Slow] + s[Lost] }

// Signs counts the requests that were sent in the span.
func (b *Breaker) Signs(s Span) (signs Signs) {
	for _, step := range b.Steps(s) {
		signs[step.Sign]++
	}
	return signs
}

// Flowing reports whether the requests of the span call about as often as the baseline's did, and at what share.
// Overlapping requests are counted as calling too readily, and retries swell the calls, so both must agree.
func (b *Breaker) Flowing(s Span) (share float64, ok bool) {
	signs, usual := b.Signs(s), b.Usual.Share()
	share = Ratio(signs[Called], signs.Seen())
	if b.Usual.Calls >= b.Usual.Calling-1 {
		// The calls of the last requests come later.
		calls := 1
		for call := range b.MadeFor(Span{s.From, s.To + b.Lead}, b.Chosen) {
			if !call.Replay {
				calls++
			}
		}
		share = min(share, Ratio(calls, signs.Seen()))
	}
	// A tenth is let off, for requests that fail before they get to call.
	return share, share >= 0.9*usual-Chance(usual, signs.Seen(), b.Usual.Requests)
}

// QuietPeriod is a run of requests that made no call and were answered, from the first that was fast.
type QuietPeriod struct {
	// Span runs from the sending of its first request to that of the next one that called, or to the end.
	Span
	// Before is the last request that called before it, and Next the one whose call ended it. Either may be nil.
	Before, First, Last, Next *Request
	Quiet, Slow               int
	// Long means that it had enough fast requests to rule out chance.
	Long bool
	// Room means that the target could have made a call and chose not to: fewer calls were under way than it has
	// been seen to allow.
	Room bool
	// Abandoned means, without Room, that what may have filled its pool were calls that no request waited for.
	Abandoned bool

	roomSince    Time
	roomRequests int
}

// Open reports whether neither chance nor a full pool explains the period.
func (p QuietPeriod) Open() bool { return p.Long && p.Room }

// QuietPeriods returns the unusual ones among the requests that were sent in the span.
func (b *Breaker) QuietPeriods(s Span) []QuietPeriod {
	var periods []QuietPeriod
	var period QuietPeriod
	var lastCaller *Request
	end := func(at Time, next *Request) {
		if period.Quiet >= b.unusual {
			period.To, period.Next = at, next
			periods = append(periods, period)
		}
		period = QuietPeriod{}
	}
	for _, step := range b.Steps(s) {
		switch {
		case step.Sign == Called:
			end(step.Sent, step.Request)
			lastCaller = step.Request
		case step.Sign == Lost || step.Sign == Unseen:
			end(step.Sent, nil)
		case step.Sign == Slow && period.Quiet > 0:
			period.Slow++
		case step.Sign == Quiet:
			if period.Quiet == 0 {
				period.From, period.First, period.Before = step.Sent, step.Request, lastCaller
			}
			b.extend(&period, step.Request)
		}
	}
	end(min(s.To, b.End), nil)
	return periods
}

func (b *Breaker) extend(p *QuietPeriod, request *Request) {
	now := request.Sent
	p.Last = request
	p.Quiet++
	// One request in five may be slow, as on a busy machine.
	p.Long = p.Long || p.Quiet >= b.Needed && p.Quiet >= 4*p.Slow && now-p.From >= b.NeededFor
	if p.Room {
		return
	}
	if busy := b.occupancy(); busy.waiting.full(now) || busy.connected.full(now) {
		p.roomRequests, p.Abandoned = 0, busy.waiting.At(now)*2 < busy.connected.At(now)
		return
	}
	if p.roomRequests == 0 {
		p.roomSince = now
	}
	p.roomRequests++
	// A freed place is not taken at once, so the room must last.
	p.Room = p.roomRequests >= minQuietRequests && b.running(Span{p.roomSince, now}) >= ReactionTime*9/10
}
