package control

import (
	"fmt"
	"time"
)

const (
	clockReadings = 8 // enough for one of them to have a quick round trip
	// maxRoundTrip bounds the error in the time of a call to half of it.
	maxRoundTrip = 500 * time.Millisecond
	maxDrift     = 50 * time.Millisecond // more would distort the timeouts that checks measure
)

// reading is the server's clock, as it stood at some moment between sent and received.
type reading struct {
	renewal
	sent, received time.Time
}

func (r reading) roundTrip() time.Duration { return r.received.Sub(r.sent) }

// clock turns a server's times into this machine's.
type clock struct{ best reading }

// synchronize keeps the quickest of a few readings, since that one is the most exact.
func synchronize(read func() (reading, error)) (clock, error) {
	var c clock
	for i := range clockReadings {
		r, err := read()
		if err != nil {
			return c, err
		}
		if i == 0 || r.roundTrip() < c.best.roundTrip() {
			c.best = r
		}
	}
	if took := c.best.roundTrip(); took > maxRoundTrip {
		return c, fmt.Errorf("a round trip takes %v, too long to tell when its calls happen (the limit is %v); run nearer to it",
			took.Round(time.Millisecond), maxRoundTrip)
	}
	return c, nil
}

func (c clock) local(remote time.Time) time.Time {
	return c.best.sent.Add(c.best.roundTrip()/2 + remote.Sub(c.best.Time))
}

// verify fails if a later reading proves that the two clocks have come apart, as when a machine was suspended.
func (c clock) verify(r reading) error {
	at := c.local(r.Time)
	if off := max(r.sent.Sub(at), at.Sub(r.received)) - c.best.roundTrip()/2; off > maxDrift {
		return fmt.Errorf("its clock moved by %v against this machine's", off.Round(time.Millisecond))
	}
	return nil
}
