package faultproxy

import (
	"cmp"
	"errors"
	"fmt"
)

// useAnotherScheme is the advice for whatever needs to see inside a connection.
const useAnotherScheme = "or give the upstream the scheme of its protocol, such as http:// or postgres://"

// tcpHandler serves raw TCP, where a call is a connection.
type tcpHandler struct{}

func (h tcpHandler) checkConfig(c Config) error {
	if c.CORS || c.PreserveHost {
		return errors.New("cors and preserve_host need HTTP, and this upstream is raw TCP; remove them or use an http:// upstream")
	}
	return h.checkMatch("scope", c.Scope)
}

func (h tcpHandler) checkFault(f *Fault) error {
	switch {
	case f.At == AtBody:
		return errors.New("at: body needs HTTP, and this proxy is raw TCP; use at: response or truncate")
	case f.Error != nil:
		return errors.New("error needs a protocol to answer in, and this proxy is raw TCP; use drop or hang, " + useAnotherScheme)
	case f.Slow != 0:
		return errors.New("slow needs to see calls, and this proxy is raw TCP; use latency, " + useAnotherScheme)
	}
	return cmp.Or(h.checkMatch("match", f.Match), h.checkMatch("scope", f.Scope))
}

func (tcpHandler) checkMatch(key string, m *Match) error {
	if m == nil {
		return nil
	}
	return fmt.Errorf("%s needs to see calls, and this proxy is raw TCP; remove it, %s", key, useAnotherScheme)
}

func (tcpHandler) fits(Fault) func(*Statement) bool { return fitsAll }

func (tcpHandler) urlAt(_ Config, addr string) string { return "tcp://" + addr }

func (tcpHandler) newServer() func(*session) { return (*session).serveTCP }
