package faultproxy

import (
	"errors"
	"net/netip"
	"strings"
)

// Lookup is a way for the lookup of a dependency's name to go wrong.
type Lookup string

// The DNS faults.
const (
	NXDomain   Lookup = "nxdomain" // the name does not exist
	ServFail   Lookup = "servfail" // the name server fails
	DNSTimeout Lookup = "timeout"  // the name server says nothing
	Moved      Lookup = "moved"    // the name has a new address, and the old one is dead for good
)

// Values lists the spellings.
func (Lookup) Values() []string { return []string{"nxdomain", "servfail", "timeout", "moved"} }

// UnmarshalText accepts one of Values.
func (l *Lookup) UnmarshalText(text []byte) error { return setEnum(l, text) }

// MarshalText writes the spelling.
func (l Lookup) MarshalText() ([]byte, error) { return []byte(l), nil }

var (
	dnsErrorEffect   = dnsEffect("", func(l Lookup) bool { return l == NXDomain || l == ServFail }, closePooled)
	dnsTimeoutEffect = dnsEffect(DNSTimeout, func(l Lookup) bool { return l == DNSTimeout }, closePooled)
	dnsMovedEffect   = dnsEffect(Moved, func(l Lookup) bool { return l == Moved }, move)
)

func dnsEffect(variant Lookup, is func(Lookup) bool, begin func(*Proxy, *activeFault)) effect {
	return effect{
		key: "dns", variant: string(variant), begin: begin, check: checkDNS,
		present:  func(f *Fault) bool { return is(f.DNS) },
		describe: func(f *Fault) string { return string(f.DNS) },
	}
}

func checkDNS(c Config, f *Fault) error {
	_, notAnAddress := netip.ParseAddr(c.Intercepts)
	switch {
	case c.Intercepts == "":
		return errors.New("a dns fault needs chaos to answer the service's lookups; give the service intercept: true")
	case notAnAddress == nil || c.Intercepts == "localhost" || strings.HasPrefix(c.Intercepts, "/"):
		return errors.New("a dns fault needs a name that the service looks up, and it reaches this dependency as " + c.Intercepts +
			"; let it call a name such as db.test, and put that in instead_of")
	case f.Match != nil || f.Probability != nil || f.First > 0 || f.Direction != "":
		return errors.New("dns acts on every lookup of the name, so it takes no selector")
	}
	return needsWholePort(c, f)
}

// closePooled makes callers connect again, since a pooled connection needs no lookup and would never meet the fault.
func closePooled(p *Proxy, f *activeFault) {
	for _, s := range p.liveSessions() {
		s.retire(&ending{outcome: Dropped, drop: Close, by: f})
	}
}

func move(p *Proxy, f *activeFault) {
	p.mu.Lock()
	p.moves = append(p.moves, f)
	p.mu.Unlock()
	for _, s := range p.liveSessions() {
		s.cut(&ending{outcome: Dropped, drop: Reset, by: f})
	}
}
