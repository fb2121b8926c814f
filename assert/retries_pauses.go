package assert

import (
	"fmt"
	"slices"
	"time"

	"github.com/chaos/chaos/assert/internal/attempts"
	"github.com/chaos/chaos/assert/internal/say"
	"github.com/chaos/chaos/assert/internal/timeline"
)

// pausesReported is how many of a request's pauses get a figure.
const pausesReported = 5

func (r *retryCase) rhythm() finding {
	rhythm := r.chains.Rhythm()
	for turn, pauses := range rhythm.ByTurn[:min(len(rhythm.ByTurn), pausesReported)] {
		r.q.measureTime(fmt.Sprintf("pause_%d", turn+1), pauses.Median())
	}
	var findings []finding
	if r.Backoff {
		measured := fmt.Sprintf("The median pause was %s before the first retry and %s before the last", say.Time(rhythm.First.Median()), say.Time(rhythm.Last.Median()))
		findings = append(findings, r.weigh(rhythm.Grows(), len(rhythm.First), 3, rhythm.Disturbed, measured,
			"so the pauses do not grow. The target seems to wait a fixed time, or to cap it too low"))
	}
	if r.Jitter {
		pauses := rhythm.Telling()
		measured := "The pauses before one and the same retry were " + say.Range(pauses.Quantile(0.1), pauses.Quantile(0.9))
		findings = append(findings, r.weigh(rhythm.Varies(), len(pauses), 2, rhythm.Disturbed, measured,
			"so requests that fail together retry together. The target seems to have no jitter"))
	}
	return worst(findings...)
}

// weigh turns the answer of a sample of requests, each with that many attempts or more, into a finding.
func (r *retryCase) weigh(answer attempts.Answer, sample, needed int, disturbed time.Duration, measured, flaw string) finding {
	if sample > 0 {
		r.cite(r.longest)
	}
	if disturbed < timeline.Blur {
		disturbed = 0 // too little to be why the sample is small
	}
	switch {
	case answer == attempts.Yes:
		return pass("%s.", measured)
	case answer == attempts.No:
		return r.q.atEnd(fail("%s, %s.", measured, flaw))
	case len(r.chains.Loose) > 0:
		return r.untied()
	case r.longest.Attempts < needed && r.gaveUp >= minSample:
		return r.q.atEnd(fail("No request made %d attempts on %s, and %d gave up sooner, so there are no pauses to compare.", needed, r.Proxy, r.gaveUp))
	case sample == 0:
		return r.q.stalled(disturbed, unsure("No request made %d attempts on %s with pauses of its own choosing. Fail every call, without Retry-After.", needed, r.Proxy))
	}
	return r.q.stalled(disturbed, unsure("%s, but %s cannot tell that from chance. Lengthen the phase, or raise the rate.", measured, say.Count(sample, "request")))
}

func (r *retryCase) retryAfter() finding {
	if !r.HonorsRetryAfter {
		return finding{}
	}
	q, waited, gaveUp := r.q, 0, 0
	var excused finding
	for _, chain := range r.chains.All {
		for pause := range r.chains.Pauses(chain) {
			if pause.Asked == 0 {
				continue
			}
			if early := pause.Asked - pause.Length(); early > timeline.Blur {
				r.cite(chain)
				f := fail("A retry came after %s, although %s had asked for %s. The target seems to ignore Retry-After.", say.Time(pause.Length()), r.Proxy, say.Time(pause.Asked))
				// The end of the answer may have been noted late.
				if excused = q.stalled(q.Excuse(timeline.Span{From: q.Sent(chain.Request), To: pause.From}, early), f); excused.verdict == Fail {
					return f
				}
			}
			waited++
		}
		if last := r.chains.Call(int(chain.Calls[len(chain.Calls)-1])); chain.GaveUp && attempts.Asked(last) > 0 {
			gaveUp++
		}
	}
	quiet := r.askedQuiet()
	switch calls, requests, over := r.crowded(quiet, 1); {
	case over:
		return fail("%s made %s to %s before the first Retry-After had run out. The target seems to ignore it.", say.Count(requests, "request"), say.Count(calls, "call"), r.Proxy)
	case excused.decided():
		return excused
	case quiet.Length() > 0 && len(r.chains.Loose) > 0:
		return r.untied()
	case waited+gaveUp == 0:
		return unsure("No request was told to wait and then seen to retry or give up. Give the error fault a retry_after that is shorter than the phase.")
	case waited == 0:
		return pass("%s were told to wait, and gave up instead of retrying.", say.Count(gaveUp, "request"))
	}
	if i := slices.IndexFunc(r.chains.All, func(c attempts.Chain) bool { return c.Attempts > 1 }); i >= 0 {
		r.cite(r.chains.All[i])
	}
	return pass("No retry came sooner than Retry-After asked, of %d.", waited)
}

// askedQuiet is the time from the first call that was told to wait, for as long as no call can be an honest retry.
func (r *retryCase) askedQuiet() timeline.Span {
	var quiet timeline.Span
	for _, call := range r.chains.Work(r.q.window, r.chosen) {
		switch asked := attempts.Asked(call); {
		case quiet.To == 0 && asked > 0:
			quiet = timeline.Span{From: call.Start, To: min(call.Start+asked-timeline.Blur, r.q.window.To)}
		case quiet.Has(call.Start):
			quiet.To = min(quiet.To, call.Start+max(0, asked-timeline.Blur))
		}
	}
	return quiet
}
