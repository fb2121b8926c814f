package control

import (
	"math"
	"net/http"
	"sync"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

const (
	recentSeconds = 60 // the width of the live page's charts
	// Durations are counted in bins that grow by a fifth or so, from 100µs to about 100s.
	firstBin        = 100 * time.Microsecond
	binsPerDoubling = 4
	bins            = 20*binsPerDoubling + 1
)

// result sorts ended calls by what the caller saw.
type result int

const (
	succeeded result = iota
	failed           // answered with an error, or lost by the upstream
	dropped
	abandoned
	results
)

var resultNames = [results]string{"ok", "error", "dropped", "hung_up"}

func resultOf(call *faultproxy.Call) result {
	switch {
	case call.Outcome == faultproxy.HungUp:
		return abandoned
	case call.Outcome == faultproxy.Dropped || call.Outcome == faultproxy.Shutdown:
		return dropped
	case call.Outcome != faultproxy.Completed || answeredWithError(call):
		return failed
	}
	return succeeded
}

// answeredWithError leaves out a 4xx that is the upstream's proper answer to a wrong request, such as a 404.
func answeredWithError(call *faultproxy.Call) bool {
	injected := call.Status >= http.StatusBadRequest && len(call.Hits) > 0 && call.Status != call.UpstreamStatus
	overloaded := call.Status == http.StatusTooManyRequests || call.Status == http.StatusRequestTimeout
	return injected || overloaded || call.Status >= http.StatusInternalServerError || call.ErrorCode != "" || call.GRPC != "" && call.GRPC != "ok"
}

// tally counts ended calls.
type tally struct {
	results   [results]uint64
	durations [bins + 1]uint64 // the last holds all that are longer
}

func binOf(d time.Duration) int {
	return min(int(math.Ceil(math.Log2(float64(max(d, firstBin))/float64(firstBin))*binsPerDoubling)), bins)
}

// binLimit is the longest duration in a bin, in seconds.
func binLimit(bin float64) float64 { return firstBin.Seconds() * math.Exp2(bin/binsPerDoubling) }

func (t *tally) count() (n uint64) {
	for _, count := range t.results {
		n += count
	}
	return n
}

// quantile is in seconds, and right to within a tenth. It is zero without calls.
func (t *tally) quantile(q float64) float64 {
	rank := uint64(math.Ceil(q * float64(t.count())))
	var seen uint64
	for bin, count := range t.durations {
		seen += count
		if count > 0 && seen >= rank {
			return binLimit(float64(bin) - 0.5)
		}
	}
	return 0
}

// totals are what a proxy has done since it was added.
type totals struct {
	tally
	open               int64
	hits               uint64
	seconds            float64
	bytesUp, bytesDown int64
}

type second struct {
	tally
	number int64 // counted from the epoch
	open   int64 // calls in flight at its end
}

// meter measures a proxy in constant memory.
type meter struct {
	mu     sync.Mutex
	totals totals
	recent [recentSeconds + 1]second
}

func thisSecond() int64 { return int64(time.Since(epoch)/time.Second) + int64(recentSeconds) + 1 }

// advance starts the seconds that have passed with no call, and returns the current one.
func (m *meter) advance(now int64) *second {
	size := int64(len(m.recent))
	for number := now; number > now-size && m.recent[number%size].number < number; number-- {
		m.recent[number%size] = second{number: number, open: m.totals.open}
	}
	return &m.recent[now%size]
}

func (m *meter) observe(call *faultproxy.Call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	current := m.advance(thisSecond())
	switch call.Stage {
	case faultproxy.Began:
		m.totals.open++
	case faultproxy.Faulted:
		m.totals.hits++
	case faultproxy.Ended:
		took := call.End.Sub(call.Start)
		result, bin := resultOf(call), binOf(took)
		for _, t := range [...]*tally{&m.totals.tally, &current.tally} {
			t.results[result]++
			t.durations[bin]++
		}
		m.totals.open--
		m.totals.seconds += took.Seconds()
		m.totals.bytesUp += call.BytesUp
		m.totals.bytesDown += call.BytesDown
	}
	current.open = m.totals.open
}

func (m *meter) total() totals {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.totals
}

// activity is one whole second of a proxy, as the API shows it.
type activity struct {
	OK      uint64  `json:"ok"`
	Error   uint64  `json:"error"`
	Dropped uint64  `json:"dropped"`
	HungUp  uint64  `json:"hung_up"`
	Open    int64   `json:"open"`
	P50     float64 `json:"p50,omitzero"`
	P99     float64 `json:"p99,omitzero"`
}

// lastMinute lists the latest whole seconds, oldest first.
func (m *meter) lastMinute() []activity {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := thisSecond()
	m.advance(now)
	list := make([]activity, 0, recentSeconds)
	for number := now - recentSeconds; number < now; number++ {
		s := &m.recent[number%int64(len(m.recent))]
		list = append(list, activity{
			s.results[succeeded], s.results[failed], s.results[dropped], s.results[abandoned],
			s.open, s.quantile(0.5), s.quantile(0.99),
		})
	}
	return list
}
