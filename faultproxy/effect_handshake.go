package faultproxy

import "errors"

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
	check: func(c Config, _ *Fault) error {
		if !c.servesTLS() {
			return errors.New("a tls fault needs a proxy that serves TLS; add tls: true to the proxy")
		}
		return nil
	},
}
