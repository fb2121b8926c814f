package assert

import (
	"net/http"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// post is one attempt at a write. Its reply is lost unless it is the last.
type post struct {
	at        time.Duration
	key, body uint64
}

func posts(attempts func(id uint64) []post) func(visit) {
	return func(v visit) {
		all := attempts(uint64(v.id))
		for i, p := range all {
			call := v.call(p.at, p.at+ms, 200)
			call.Method, call.IdempotencyKey, call.BodyHash = http.MethodPost, p.key, p.body
			if i < len(all)-1 {
				call.Status, call.Outcome, call.Trouble = 0, history.CallDropped, &history.Trouble{Faults: []int{1}}
			}
		}
		v.answer(all[len(all)-1].at+2*ms, 200, "done")
	}
}

func TestNoDuplicateWrites(t *testing.T) {
	for name, test := range map[string]struct {
		attempts func(id uint64) []post
		want     Verdict
		says     string
	}{
		"one key":   {func(id uint64) []post { return []post{{ms, id, 0}, {9 * ms, id, 0}} }, Pass, "40 were repeats"},
		"no key":    {func(uint64) []post { return []post{{ms, 0, 0}, {9 * ms, 0, 0}} }, Fail, "the upstream got 40 of those twice"},
		"a new key": {func(id uint64) []post { return []post{{ms, id, 0}, {9 * ms, id << 20, 0}} }, Fail, "under a new idempotency key"},
		"a new timestamp": {
			func(id uint64) []post { return []post{{ms, 0, id}, {9 * ms, 0, id << 20}} }, Fail, "without an idempotency key",
		},
		"one key, overlapping": {func(id uint64) []post { return []post{{ms, id, 0}, {120 * ms, id, 0}} }, Pass, "none was repeated"},
		"no key, overlapping":  {func(uint64) []post { return []post{{ms, 0, 0}, {120 * ms, 0, 0}} }, Fail, "Idempotency-Key"},
		"nothing failed":       {func(uint64) []post { return []post{{ms, 0, 0}} }, Inconclusive, "no reason to repeat"},
	} {
		for _, forwards := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				s := emptyStory()
				s.forwards = forwards
				s.phase("healthy", time.Second).every(pace, posts(func(id uint64) []post { return test.attempts(id)[:1] }))
				s.phase("outage", 2*time.Second, "drop").every(pace, posts(test.attempts))
				s.want(t, &NoDuplicateWrites{Calls: toDB}, test.want, test.says)
			})
		}
	}
}

func TestAWriteRepeatedAfterTheAnswerIsFoundByItsBody(t *testing.T) {
	for body, want := range map[uint64]Verdict{1: Fail, 0: Inconclusive} {
		once := posts(func(id uint64) []post { return []post{{ms, 0, id * body}} })
		s := emptyStory().phase("healthy", time.Second).every(pace, once)
		s.phase("outage", time.Second, "drop").every(pace, firstThen(1, func(v visit) {
			posts(func(id uint64) []post { return []post{{ms, 0, id * body}, {520 * ms, 0, id * body}} })(v)
			v.answer(3*ms, 200, "queued")
		}, once))
		s.want(t, &NoDuplicateWrites{Calls: toDB}, want)
	}
}

func TestReadsMayBeRepeated(t *testing.T) {
	s := newStory().phase("outage", time.Second, "error").every(pace, retriesAfter(ms))
	s.want(t, &NoDuplicateWrites{Calls: toDB}, Inconclusive, "No write went")
}
