package control

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

// A lease outlives several renewals in a row that are lost or late.
const renewalsPerTTL = 10

var errReleased = errors.New(released)

// LeaseOptions describe a [Lease].
type LeaseOptions struct {
	// Holder tells others who is in their way. It is required.
	Holder string
	// TTL is how long the lease outlives a holder that has gone silent, up to a minute. Zero means 10s.
	TTL time.Duration
	// Scope, if set, confines the lease's faults and calls to those that match.
	Scope *faultproxy.Match
	// Observer is as in [faultproxy.Config], but is called from one goroutine. Calls come with their credentials
	// masked and their times on this machine's clock. It hears of open TCP connections, but not of HTTP calls that began earlier.
	Observer func(faultproxy.Call)
}

// Lease is the sole right to set faults on a remote proxy, and the stream of that proxy's calls. It renews itself.
// The proxy lifts its faults as soon as it is closed or disconnected, or has been silent for its TTL.
type Lease struct {
	client *Client
	path   string
	proxy  Proxy
	ttl    time.Duration
	clock  clock

	ctx     context.Context // ends with the lease, and holds the cause
	end     context.CancelCauseFunc
	workers sync.WaitGroup

	mu       sync.Mutex
	observed uint64        // calls read from the stream
	progress chan struct{} // if not nil, closed when observed next grows
	complete time.Time     // every call up to here was observed
}

// Lease takes a proxy's lease. It fails with [ErrBusy] if the proxy is leased, or has any fault. The lease outlives ctx.
func (c *Client) Lease(ctx context.Context, proxy string, o LeaseOptions) (*Lease, error) {
	l := &Lease{client: c, ttl: cmp.Or(o.TTL, defaultTTL)}
	l.ctx, l.end = context.WithCancelCause(context.WithoutCancel(ctx))
	ctx, cancel := context.WithTimeout(ctx, ioTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { l.end(context.Cause(ctx)) })()

	body, err := c.open(l.ctx, http.MethodPost, proxyPath(proxy, "/leases"), leaseRequest{o.Holder, duration(l.ttl), o.Scope})
	if err != nil {
		l.end(err)
		return nil, err
	}
	events := json.NewDecoder(body)
	if err := l.begin(events); err != nil {
		l.end(err)
		return nil, errors.Join(err, body.Close())
	}
	l.workers.Go(func() {
		defer body.Close()
		l.end(l.follow(events, o.Observer))
	})
	l.workers.Go(func() { l.end(l.keepAlive()) })
	return l, nil
}

func (l *Lease) begin(events *json.Decoder) error {
	var first event
	if err := events.Decode(&first); err != nil || first.Proxy == nil || first.Lease == "" {
		return errors.New("the answer was not a lease; is this the control address of `chaos proxy`?")
	}
	l.proxy, l.path, l.complete = *first.Proxy, proxyPath(first.Proxy.Name, "/leases/"+first.Lease), time.Now()
	var err error
	l.clock, err = synchronize(func() (reading, error) { return l.renew(l.ctx) })
	return err
}

// Proxy is the proxy as it was when the lease began.
func (l *Lease) Proxy() Proxy { return l.proxy }

// Done is closed when the lease is over.
func (l *Lease) Done() <-chan struct{} { return l.ctx.Done() }

// Err tells why the lease is over, and is nil until then.
func (l *Lease) Err() error { return context.Cause(l.ctx) }

// Complete is the latest moment up to which the faults are known to have held, and every call to have been observed.
func (l *Lease) Complete() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.complete
}

// SetFaults replaces the proxy's faults. Unless the proxy refuses them as [ErrInvalid], a failure ends the lease,
// since nobody can tell which faults are in force.
func (l *Lease) SetFaults(ctx context.Context, faults ...faultproxy.Fault) error {
	ctx, cancel := l.bind(ctx)
	defer cancel()
	err := l.client.do(ctx, http.MethodPut, l.path+"/faults", append([]faultproxy.Fault{}, faults...))
	if err == nil || errors.Is(err, ErrInvalid) {
		return err
	}
	return l.fail(err)
}

// Flush returns once the observer has heard of everything that happened before Flush was called.
// Any failure but the end of ctx ends the lease.
func (l *Lease) Flush(ctx context.Context) error {
	bound, cancel := l.bind(ctx)
	defer cancel()
	r, err := l.renew(bound)
	if err == nil {
		err = l.clock.verify(r)
	}
	if err == nil {
		err = l.catchUp(bound, r)
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	return l.fail(err)
}

// Close ends the lease. An error means that the proxy did not confirm it: any faults then last for at most the TTL.
func (l *Lease) Close() error {
	l.end(errReleased)
	l.workers.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), ioTimeout/5)
	defer cancel()
	if err := l.client.do(ctx, http.MethodDelete, l.path, nil); !errors.Is(err, ErrNotFound) {
		return err
	}
	return nil
}

// bind makes ctx end with the lease too.
func (l *Lease) bind(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	unbind := context.AfterFunc(l.ctx, cancel)
	return ctx, func() {
		unbind()
		cancel()
	}
}

// fail ends the lease. If the proxy says that it is over, the stream gets a moment to say why.
func (l *Lease) fail(err error) error {
	if errors.Is(err, ErrNotFound) {
		select {
		case <-l.Done():
		case <-time.After(time.Second):
		}
	}
	l.end(err)
	return l.Err()
}

func (l *Lease) renew(ctx context.Context) (reading, error) {
	sent := time.Now()
	answer, err := fetch[renewal](ctx, l.client, http.MethodPost, l.path+"/renew", nil)
	return reading{answer, sent, time.Now()}, err
}

// keepAlive renews the lease until that fails. It also finds a stream that has gone quiet without breaking.
func (l *Lease) keepAlive() error {
	ticker := time.NewTicker(l.ttl / renewalsPerTTL)
	defer ticker.Stop()
	for {
		select {
		case <-l.Done():
			return nil
		case <-ticker.C:
		}
		ctx, cancel := context.WithTimeout(l.ctx, l.ttl/2)
		err := l.Flush(ctx)
		cancel()
		if err != nil {
			return fmt.Errorf("it has been silent for %v", l.ttl/2) // any other failure has ended the lease already
		}
	}
}

// catchUp waits for the calls that the proxy had queued at the time of r.
func (l *Lease) catchUp(ctx context.Context, r reading) error {
	for {
		l.mu.Lock()
		if l.observed >= r.Calls {
			if r.sent.After(l.complete) {
				l.complete = r.sent
			}
			l.mu.Unlock()
			return nil
		}
		if l.progress == nil {
			l.progress = make(chan struct{})
		}
		progress := l.progress
		l.mu.Unlock()
		select {
		case <-progress:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// follow passes the stream's calls on, and returns why it ended.
func (l *Lease) follow(events *json.Decoder, observer func(faultproxy.Call)) error {
	calls := sequencer{observer: observer, open: map[uint64]bool{}}
	for {
		var next event
		switch err := events.Decode(&next); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return errors.New(brokeOff)
		case err != nil:
			return fmt.Errorf("%s: %w", brokeOff, err)
		case next.End != "":
			return errors.New(next.End)
		case next.Call == nil:
			continue
		}
		shiftTimes(next.Call, l.clock.local)
		calls.pass(*next.Call)
		l.mu.Lock()
		l.observed++
		if l.progress != nil {
			close(l.progress)
			l.progress = nil
		}
		l.mu.Unlock()
	}
}

// sequencer makes each call begin exactly once, although the stream joined the proxy while calls were under way.
type sequencer struct {
	observer func(faultproxy.Call)
	open     map[uint64]bool
}

func (s *sequencer) pass(call faultproxy.Call) {
	if s.observer == nil {
		return
	}
	began := call.Stage == faultproxy.Began
	if !s.open[call.ID] {
		if !began && !callsAreConnections(call.Protocol) {
			return
		}
		s.open[call.ID] = true
		if !began {
			s.observer(faultproxy.Call{ID: call.ID, Stage: faultproxy.Began, Conn: call.Conn, Protocol: call.Protocol, Start: call.Start})
		}
	} else if began {
		return
	}
	if call.Stage == faultproxy.Ended {
		delete(s.open, call.ID)
	}
	s.observer(call)
}
