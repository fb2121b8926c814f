package assert

import (
	"net/http"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// queues is a target that accepts a request whose call failed, and sends it again two seconds later.
func queues(change func(*history.Call)) func(visit) {
	return func(v visit) {
		v.errs(ms, 2*ms, 503).Method = http.MethodPost
		v.answer(3*ms, 202, "queued")
		again := v.call(2*time.Second, 2*time.Second+ms, 200)
		again.Method = http.MethodPost
		change(again)
	}
}

func afterOutage(effect string, target func(visit), forwards bool) *story {
	s := emptyStory()
	s.forwards = forwards
	s.phase("healthy", time.Second).every(pace, posts(func(uint64) []post { return []post{{at: ms}} }))
	return s.phase("outage", time.Second, effect).every(pace, target).phase("recovery", 3*time.Second)
}

func TestDelivered(t *testing.T) {
	sent := queues(func(*history.Call) {})
	for name, test := range map[string]outcome{
		"sent later":            {sent, Pass, "All 40 requests"},
		"refused honestly":      {failsFast, Pass, "All 20 requests"},
		"one is lost":           {firstThen(1, answersAtOnce, sent), Fail, "1 of 40 requests"},
		"the upstream refuses":  {queues(func(c *history.Call) { c.UpstreamStatus = 400 }), Fail, "20 of 40"},
		"only looked up":        {queues(func(c *history.Call) { c.Method = http.MethodGet }), Fail, "20 of 40"},
		"only the trace passes": {queues(func(c *history.Call) { c.TracedOnly = true }), Fail, "20 of 40"},
		"let go by the fault": {func(v visit) {
			v.hangs(ms, time.Hour).Method = http.MethodPost
			v.answer(10*ms, 200, "queued")
		}, Fail, "a fault had held"},
		"awaited to the end": {func(v visit) {
			call := v.hangs(ms, time.Hour)
			call.Method = http.MethodPost
			v.answer(call.End-v.record().Due+ms, 200, "done")
		}, Pass, "All 40 requests"},
	} {
		t.Run(name, func(t *testing.T) {
			afterOutage("hang", test.target, true).want(t, &Delivered{Calls: toDB}, test.want, test.says)
		})
	}
	late := afterOutage("error", sent, true).want(t, &Delivered{Calls: toDB, Within: 1500 * ms}, Fail, "drains too slowly")
	wantFigure(t, late, "lost", 9)
	afterOutage("error", sent, false).want(t, &Delivered{Calls: toDB}, Inconclusive, "cannot be followed")
}
