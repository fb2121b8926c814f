package faultproxy

import (
	"errors"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/delayline"
	"github.com/chaos/chaos/faultproxy/internal/socket"
)

// pump carries one direction of a relay. With no fault, one goroutine reads and writes. Under a fault it only reads,
// to stamp bytes and notice a hang-up, and a second goroutine lives for as long as there are bytes in the line.
type pump struct {
	relay      *relay
	target     net.Conn
	read, sent *atomic.Int64
	flow       flow
	line       delayline.Line
	finished   bool         // the target takes no more
	reset      atomic.Bool  // a write met the target's RST, so a read of it will see only EOF
	lastRead   atomic.Int64 // under a fault, when bytes last came, as time since the session began

	// What the reader knows of the faults in force.
	set      *faultSet
	faulted  bool
	patience time.Duration
}

var (
	errDiscarded    = errors.New("a fault threw the bytes away")
	errTargetFailed = errors.New("the peer takes no more bytes")
)

func (p *pump) init(r *relay, direction Direction) {
	p.relay, p.read, p.sent = r, &r.call.readUp, &r.call.bytesUp
	if direction == Downstream {
		p.read, p.sent = &r.call.readDown, &r.call.bytesDown
	}
	p.flow = flow{ctx: r.session.ctx, session: r.session, call: r.call, sink: p, direction: direction, gone: r.gone}
}

func (p *pump) fromCaller() bool { return p.flow.direction == Upstream }

// run reads source to its end, and returns the error that ended it.
func (p *pump) run(source net.Conn) error {
	reader := socket.NewReader(source)
	for {
		chunk, err := reader.ReadChunk()
		if err != nil {
			p.sourceEnded(err)
			return err
		}
		p.read.Add(int64(len(chunk.Data)))
		if p.flow.session.faults() != p.set {
			p.review()
		}
		if p.faulted || p.line.Busy() {
			p.enqueue(delayline.Item{Chunk: chunk.Compact()})
			continue
		}
		_ = p.send(chunk.Data) // it deals with a failure itself
		chunk.Release()
	}
}

func (p *pump) sourceEnded(err error) {
	if p.fromCaller() && dropLike(err) == Reset && p.flow.ctx.Err() == nil {
		p.relay.callerLeft()
	}
	mustDrain := p.line.Push(delayline.Item{End: err})
	if mustDrain {
		if len(p.flow.session.faults().faults) == 0 {
			p.drain()
		} else {
			p.relay.session.spawn(p.drain)
		}
	}
}

// review works out whether any fault concerns this direction, and for how long they delay its bytes.
func (p *pump) review() {
	p.set, p.faulted, p.patience = p.flow.session.faults(), false, 0
	for _, f := range p.set.faults {
		if !f.covers(p.flow.direction) {
			continue
		}
		_, picked := p.relay.call.pickedBy(f)
		if picked {
			p.faulted = p.faulted || slices.ContainsFunc(f.effects, func(e *effect) bool { return e.strike != nil || e.shaper != nil })
			if f.Latency != nil {
				p.patience += f.Latency.Delay + f.Jitter + f.Latency.P99
			}
		}
	}
}

func (p *pump) enqueue(item delayline.Item) {
	s := p.relay.session
	item.Arrived = time.Now()
	p.lastRead.Store(int64(item.Arrived.Sub(s.accepted)))
	mustDrain := p.line.Push(item)
	if mustDrain {
		s.spawn(p.drain)
	}
	for !p.line.AwaitRoom(s.ctx, p.patience, pollInterval) && s.ctx.Err() == nil {
		if p.fromCaller() && socket.Abandoned(s.socket, false) {
			p.relay.callerLeft()
		}
	}
}

func (p *pump) drain() {
	for item := range p.line.Drain {
		err := p.flow.ctx.Err()
		if err == nil && item.End != nil {
			err = p.passEnd(item.End)
		} else if err == nil {
			err = p.pass(item)
		}
		if end, ok := errors.AsType[*ending](err); ok {
			p.relay.session.cut(end)
		}
	}
}

func (p *pump) pass(item delayline.Item) error {
	p.flow.round++
	p.flow.ready = item.Arrived
	if err := p.flow.strike(""); err != nil {
		return err
	}
	return p.flow.write(item.Data)
}

// passEnd gives the target the FIN or RST that the source sent.
func (p *pump) passEnd(readErr error) error {
	if err := p.flow.closing(); err != nil {
		return err
	}
	r, opposite := p.relay, &p.relay.up
	if p.fromCaller() {
		opposite = &r.down
	}
	if opposite.reset.Load() {
		readErr = errors.New("connection reset by peer")
	}
	switch {
	case dropLike(readErr) == Reset && p.fromCaller():
		return &ending{outcome: Completed, drop: Reset}
	case dropLike(readErr) == Reset:
		return upstreamBroke(readErr)
	case !p.fromCaller():
		// Otherwise the caller's reply to this FIN would pass for its own timeout.
		r.call.endIfHeld(&ending{outcome: UpstreamError, cause: errClosedWhileHeld})
	}
	_ = socket.CloseWrite(p.target) // if the target is gone, its own pump hears of it
	p.finish()
	return nil
}

// send writes to the target. After a failure the source is still read, to keep it from blocking, while
// the opposite pump delivers what the target said before it left.
func (p *pump) send(piece []byte) error {
	if p.finished {
		return errTargetFailed
	}
	p.sent.Add(int64(len(piece)))
	if n, err := p.target.Write(piece); err != nil {
		p.reset.Store(socket.IsReset(err))
		p.sent.Add(int64(n - len(piece)))
		p.finish()
		return errTargetFailed
	}
	return nil
}

func (p *pump) stalling() {}

func (p *pump) finish() {
	if !p.finished {
		p.finished = true
		p.relay.directionDone()
	}
}
