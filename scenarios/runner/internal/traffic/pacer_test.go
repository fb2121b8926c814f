package traffic

import (
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// dueTimes runs a pacer through script, and returns when its requests were due, in milliseconds.
func dueTimes(t *testing.T, position int, stallAt int, script func(*pacer)) (due []int64) {
	synctest.Test(t, func(*testing.T) {
		start := time.Now()
		p := startPacer(position, func(at time.Time) {
			due = append(due, at.Sub(start).Milliseconds())
			if len(due) == stallAt {
				time.Sleep(250 * time.Millisecond)
			}
		})
		script(p)
		p.stop()
	})
	return due
}

func TestPacing(t *testing.T) {
	tenPerSecond := func(p *pacer) {
		p.setRate(10)
		time.Sleep(450 * time.Millisecond)
	}
	for name, c := range map[string]struct {
		position, stallAt int
		script            func(*pacer)
		want              []int64
	}{
		"even":                    {0, 0, tenPerSecond, []int64{0, 100, 200, 300, 400}},
		"catches up with a stall": {0, 2, tenPerSecond, []int64{0, 100, 200, 300, 400}},
		"apart from the first":    {1, 0, tenPerSecond, []int64{38, 138, 238, 338, 438}},
		"changes rate": {0, 0, func(p *pacer) {
			for _, rate := range []float64{10, 10, 0, 20} {
				p.setRate(rate)
				time.Sleep(120 * time.Millisecond)
			}
		}, []int64{0, 100, 200, 360, 410, 460}},
	} {
		if got := dueTimes(t, c.position, c.stallAt, c.script); !slices.Equal(got, c.want) {
			t.Errorf("%s: due at %v, want %v", name, got, c.want)
		}
	}
}

func TestALargeBacklogIsNotSentAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		perInstant := map[time.Time]int{}
		var lag time.Duration
		p := startPacer(0, func(due time.Time) {
			if len(perInstant) == 0 {
				time.Sleep(time.Second)
			}
			perInstant[time.Now()]++
			lag = time.Since(due)
		})
		p.setRate(1000)
		time.Sleep(4 * time.Second)
		p.stop()
		if most := slices.Max(slices.Collect(maps.Values(perInstant))); most > minBurst+1 || lag != 0 {
			t.Errorf("%d requests went at once, and the last was %v late", most, lag)
		}
	})
}

func TestCatchingUpEndsThoughThePacerCannotKeepUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := startPacer(0, func(time.Time) { time.Sleep(10 * time.Millisecond) })
		defer p.stop()
		p.setRate(1000)
		time.Sleep(3 * time.Second)
		asked := time.Now()
		p.catchUp()
		// The 2,700 requests that were overdue take 27 s. Those that fall due meanwhile would take ten times that.
		if took := time.Since(asked); took < 26*time.Second || took > 40*time.Second {
			t.Errorf("it took %v", took)
		}
	})
}
