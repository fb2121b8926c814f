package faultproxy

import "errors"

// Proxy is a running proxy. Its methods are safe for concurrent use.
type Proxy struct{}

// Start listens and serves until Close.
func Start(Config) (*Proxy, error) { return nil, errors.ErrUnsupported }

// Addr is the host:port that the proxy listens on.
func (p *Proxy) Addr() string { return "" }

// URL is Addr behind http://, https://, tcp:// or tls://.
func (p *Proxy) URL() string { return "" }

// Authority signs the certificates that the proxy serves. It is nil if the proxy serves no TLS and was given none.
func (p *Proxy) Authority() *Authority { return nil }

// SetFaults replaces all faults at once, on live connections too.
func (p *Proxy) SetFaults(...Fault) error { return errors.ErrUnsupported }

// Faults returns the faults in force.
func (p *Proxy) Faults() []Fault { return nil }

// Calls returns the latest 1,000 calls, oldest first, those in flight included.
func (p *Proxy) Calls() []Call { return nil }

// Close stops listening, ends every open call, and returns once the observer has heard of them all.
func (p *Proxy) Close() error { return nil }
