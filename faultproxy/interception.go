package faultproxy

import (
	"net/http"
	"slices"
	"time"
)

// This file has what a proxy needs from whoever intercepts its callers' lookups and connections. See [Config.Intercepts].

// gonePollInterval is how closely the moment is known at which a caller gave up a lookup or an attempt to connect.
const gonePollInterval = 5 * time.Millisecond

// OnLookup tells how to answer a lookup of the proxy's name: with a failure, or else with the address of this
// number, which each [Moved] fault raises by one. If counted, a lookup that a fault hits is reported as a call.
// gone reports whether the caller has stopped waiting.
func (p *Proxy) OnLookup(counted bool, gone func() bool) (failure Lookup, address int) {
	faults := p.faults.Load().faults
	i := slices.IndexFunc(faults, func(f *activeFault) bool { return f.DNS != "" && f.DNS != Moved })
	if i < 0 {
		i = slices.IndexFunc(faults, func(f *activeFault) bool { return f.DNS == Moved })
	} else {
		failure = faults[i].DNS
	}
	if i >= 0 && counted {
		call := p.beginAttempt(faults[i], Statement{Shape: "DNS lookup", Role: "login"})
		switch failure {
		case DNSTimeout:
			p.holdAttempt(call, faults[i], "dns", gone)
		case "":
			call.update(func(c *Call) { c.Status, c.Responded = http.StatusOK, time.Now() })
			call.end(endCompleted)
		default:
			call.end(dropped(Close))
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return failure, len(p.moves)
}

// OnConnect tells whether to refuse an attempt to connect, or else to let it go to the proxy's port. address is a
// number from [Proxy.OnLookup], or negative if the caller looked nothing up. If counted, an attempt that a fault
// stops is reported as a call.
func (p *Proxy) OnConnect(address int, counted bool, gone func() bool) (refused bool) {
	set, attempt := p.faults.Load(), Statement{Shape: "connect", Role: "connect"}
	var refusal *activeFault
	if i := slices.IndexFunc(set.faults, func(f *activeFault) bool { return f.Refuse }); i >= 0 {
		refusal = set.faults[i]
	}
	p.mu.Lock()
	if address >= 0 && address < len(p.moves) {
		refusal = p.moves[address]
	}
	p.mu.Unlock()
	switch blackhole := set.blackhole(); {
	case !counted:
	case refusal != nil:
		p.beginAttempt(refusal, attempt).end(dropped(Reset))
	case blackhole != nil:
		p.holdAttempt(p.beginAttempt(blackhole, attempt), blackhole, blackholeEffect.key, gone)
	}
	return refusal != nil
}

// beginAttempt reports a call that has no connection to the proxy.
func (p *Proxy) beginAttempt(f *activeFault, asked Statement) *liveCall {
	p.mu.Lock()
	p.lastConn++
	call := &liveCall{Call: Call{Conn: p.lastConn, Protocol: p.config.Protocol(), Statement: &asked, Start: time.Now(), Effect: "none"}}
	p.mu.Unlock()
	p.calls.begin(call)
	call.hit(f)
	return call
}

// holdAttempt returns at once. The call ends when the caller gives up or the fault ends.
func (p *Proxy) holdAttempt(call *liveCall, f *activeFault, effect string, gone func() bool) {
	hold := call.hold(f, effect, true)
	go func() {
		for !gone() {
			select {
			case <-time.After(gonePollInterval):
			case <-f.ended:
				call.release(hold)
				call.end(dropped(Close)) // if the caller's next try gets through, that is a call of its own
				return
			}
		}
		call.end(endHungUp)
	}()
}

const pinnedReason = "the service does not accept the run's certificate, so its connections pass as raw TCP and their calls are not seen; " +
	"make it trust ${tls.ca}, or give the proxy a tcp:// upstream to test faults of the connection"

// pinningWindow is how soon a caller hangs up if it dislikes the certificate. One that connects ahead of need stays longer.
const pinningWindow = time.Second

// notePinning takes a caller that leaves the proxy's first TLS connection unused for one that trusts only its own
// authorities. A failed handshake is not the only sign, since Node checks the certificate after it.
func (s *session) notePinning() {
	p := s.proxy
	if s.sawCertificate && p.config.Intercepts != "" && p.upstream.secure && !p.trusted.Load() && time.Since(s.accepted) < pinningWindow {
		p.pinned.Store(true)
		s.reportUnseen(pinnedReason, Call{Protocol: TCP})
	}
}

func (s *session) noteTrust() {
	if !s.proxy.trusted.Load() {
		s.proxy.trusted.Store(true)
	}
}
