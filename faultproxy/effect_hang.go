package faultproxy

import "time"

var hangEffect = effect{
	key:      "hang",
	present:  func(f *Fault) bool { return f.Hang },
	describe: noDetail,
	strike: func(f *flow, s *step) error {
		if s.fault.Discard {
			f.call.hit(s.fault)
			return errDiscarded
		}
		return holdUntilOver(f, s)
	},
	closing: keepSilent,
	sweep: func(f *activeFault) func(*session) {
		if !f.Discard {
			return nil
		}
		return pickedRelays(f, func(r *relay, _ uint64) { r.session.spawn(func() { closeAfterSilence(r, f) }) })
	},
}

func holdUntilOver(f *flow, s *step) error {
	err := f.hold(s, time.Time{})
	f.ready = time.Now()
	return err
}

// keepSilent keeps from the caller that the upstream has closed the connection.
func keepSilent(f *flow, s *step) error {
	if f.direction != Downstream || s.fault.Discard {
		return nil
	}
	return f.wait(s.fault, time.Time{})
}

// closeAfterSilence cuts a connection whose bytes are being discarded, at the latest when the fault ends.
func closeAfterSilence(r *relay, f *activeFault) {
	s, began := r.session, time.Now()
	left := func() time.Duration {
		silence := time.Since(began)
		for _, p := range []*pump{&r.up, &r.down} {
			if f.covers(p.flow.direction) {
				silence = min(silence, time.Since(s.accepted)-time.Duration(p.lastRead.Load()))
			}
		}
		return f.CloseAfter - silence
	}
	for !f.isOver() && (f.CloseAfter == 0 || left() > 0) {
		var due <-chan time.Time
		if f.CloseAfter > 0 {
			due = time.After(left())
		}
		select {
		case <-due:
		case <-f.ended:
		case <-s.ctx.Done():
			return
		}
	}
	r.call.hit(f)
	s.cut(dropped(Close))
}
