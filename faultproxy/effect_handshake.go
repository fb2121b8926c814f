package faultproxy

import (
	"crypto/tls"
	"errors"
	"slices"
	"time"
)

// Handshake is a way for a TLS handshake to go wrong.
type Handshake string

// The handshake faults.
const (
	Expired   Handshake = "expired"    // the certificate ran out yesterday
	WrongHost Handshake = "wrong_host" // it names another host
	Untrusted Handshake = "untrusted"  // another authority signed it
	Stall     Handshake = "stall"      // the server says nothing until the fault ends
)

// Values lists the spellings.
func (Handshake) Values() []string { return []string{"expired", "wrong_host", "untrusted", "stall"} }

// UnmarshalText accepts one of Values.
func (h *Handshake) UnmarshalText(text []byte) error { return setEnum(h, text) }

// MarshalText writes the spelling.
func (h Handshake) MarshalText() ([]byte, error) { return []byte(h), nil }

var handshakeEffect = effect{
	key:      "tls",
	present:  func(f *Fault) bool { return f.TLS != "" },
	describe: func(f *Fault) string { return string(f.TLS) },
	check: func(c Config, f *Fault) error {
		if !c.servesTLS() {
			return errors.New("a tls fault needs a proxy that serves TLS; add tls: true to the proxy")
		}
		return needsWholePort(c, f)
	},
	// Pooled connections would never meet the fault, so they are closed.
	sweep: func(f *activeFault) func(*session) {
		if f.Probability != nil && *f.Probability == 0 {
			return nil
		}
		return func(s *session) {
			if host := s.secured.Load(); host != nil && f.Match.Matches(&Call{Host: *host}) {
				s.retire(&ending{outcome: Dropped, drop: Close, by: f})
			}
		}
	},
}

// issueFlawed makes a certificate for hosts that has the given flaw and no other.
func issueFlawed(a *Authority, flaw Handshake, hosts ...string) (tls.Certificate, error) {
	switch flaw {
	case Expired:
		return a.issue(slices.Concat(a.hosts, hosts), time.Now().Add(-day))
	case WrongHost:
		return a.issue([]string{"wrong-host.invalid"}, time.Now().Add(certLifetime))
	case Untrusted:
		stranger, err := NewAuthority(a.hosts...)
		if err != nil {
			return tls.Certificate{}, err
		}
		return stranger.Issue(hosts...)
	}
	return a.Issue(hosts...)
}
