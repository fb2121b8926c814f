package faultproxy

import (
	"cmp"
	"errors"
	"fmt"
)

var httpALPN = []string{"h2", "http/1.1"}

// httpHandler serves HTTP/1.1, HTTP/2 and gRPC, where a call is a request and its response.
type httpHandler struct{}

func (h httpHandler) checkConfig(c Config) error { return h.checkMatch("scope", c.Scope) }

func (h httpHandler) checkFault(f *Fault) error {
	if f.Direction != "" || f.Discard {
		return errors.New("direction and discard are for tcp:// proxies; on HTTP use at: request, response or body")
	}
	if f.Error != nil && f.Error.isForDatabase() {
		return fmt.Errorf("error %s is not an HTTP status, and this proxy speaks HTTP; give a status such as 503, or a code as in {grpc: unavailable}",
			f.Error.describeForDatabase())
	}
	return cmp.Or(h.checkMatch("match", f.Match), h.checkMatch("scope", f.Scope))
}

func (httpHandler) checkMatch(key string, m *Match) error {
	return checkMatchKeys(key, m, "HTTP", []string{"method", "host", "path", "headers"})
}

func (httpHandler) fits(Fault) func(*Statement) bool { return fitsAll }

func (httpHandler) urlAt(c Config, addr string) string {
	if c.servesTLS() && len(c.Forward) == 0 {
		return "https://" + addr
	}
	return "http://" + addr
}

func (httpHandler) newServer() func(*session) {
	return func(s *session) {
		if s.proxy.serverTLS != nil && !s.proxy.forwards() {
			if err := s.handshake("", httpALPN...); err != nil {
				s.cut(endingOf(s.ctx, err))
				return
			}
		}
		s.serveHTTP(s.proxy.upstream)
	}
}
