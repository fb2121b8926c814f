package postgres

import (
	"cmp"
	"regexp"
	"strconv"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/sqltext"
)

// slowDown keeps a call waiting as a busy server would, and returns the error that ends the wait early, if one does.
func (r *requestReader) slowDown(c *call, index int, victim *sqltext.Statement) (*serverError, error) {
	r.slowed.Store(c)
	defer r.slowed.Store(nil)
	var timeout time.Duration
	if victim.Boundary != sqltext.Commits { // the server stops its timer before it commits
		var err error
		if timeout, err = r.statementTimeout(r.batch.statements[:index]); err != nil {
			return nil, err
		}
	}
	interrupted, err := c.Slow(timeout)
	switch {
	case !interrupted:
		return nil, err
	case c.cancelled.Load():
		return cancelled, nil
	}
	return timedOut, nil
}

var setsTimeout = regexp.MustCompile(`(?i)^SET\s+(?:LOCAL\s+|SESSION\s+)?statement_timeout\s*(?:=|TO)\s*'?([^']*)`)

// statementTimeout asks the server, since the setting may come from its files, the role, the database or a pooler.
// Only the statements that come before in the same call are not known to it yet.
func (r *requestReader) statementTimeout(before []sqltext.Statement) (time.Duration, error) {
	for i := len(before) - 1; i >= 0; i-- {
		if match := setsTimeout.FindStringSubmatch(before[i].Text); match != nil {
			return parseTimeout(match[1]), nil
		}
	}
	// A Sync amid the caller's extended messages would commit them.
	q := &question{answer: make(chan string, 1), synced: !r.unsynced}
	r.question.Store(q)
	defer r.question.Store(nil)
	if !q.synced && r.skipping.Load() {
		return 0, nil
	}
	err, end := r.runUnseen("SHOW statement_timeout", q), byte(flush)
	if q.synced {
		end = syncPoint
		r.expect(awaited{kind: syncPoint, own: true, question: q})
	}
	if err = cmp.Or(err, send(r.pipe, end, ""), r.pipe.Flush()); err != nil {
		return 0, err
	}
	select {
	case setting := <-q.answer:
		return parseTimeout(setting), nil
	case <-r.repliesEnded:
		return 0, nil
	}
}

// question is a statement of the proxy's own that returns one value.
type question struct {
	answer chan string
	synced bool // it has a Sync of its own, so its failure does not touch the caller
}

// settle keeps the first answer only.
func (q *question) settle(answer string) {
	select {
	case q.answer <- answer:
	default:
	}
}

var (
	timeoutSetting = regexp.MustCompile(`^\s*([0-9.]+)\s*([a-z]*)\s*$`)
	timeoutUnits   = map[string]time.Duration{
		"us": time.Microsecond, "": time.Millisecond, "ms": time.Millisecond, "s": time.Second, "min": time.Minute,
		"h": time.Hour, "d": 24 * time.Hour,
	}
)

// parseTimeout returns 0, which is no timeout, for anything else.
func parseTimeout(setting string) time.Duration {
	match := timeoutSetting.FindStringSubmatch(setting)
	if match == nil {
		return 0
	}
	amount, _ := strconv.ParseFloat(match[1], 64)
	return time.Duration(amount * float64(timeoutUnits[match[2]]))
}
