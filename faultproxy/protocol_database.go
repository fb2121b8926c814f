package faultproxy

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// databaseHandler serves a protocol of package wire, where a call is a statement and its result.
type databaseHandler struct{ *wire.Protocol }

func (h databaseHandler) checkConfig(c Config) error {
	if c.CORS || c.PreserveHost {
		return fmt.Errorf("cors and preserve_host need HTTP, and this upstream is %s; remove them", h.Title)
	}
	return h.checkMatch("scope", c.Scope)
}

func (h databaseHandler) checkFault(f *Fault) error {
	switch {
	case f.Direction != "" || f.Discard || f.SlowClose != 0:
		return fmt.Errorf("direction, discard and slow_close are not available for %s; use at: request or response, or a tcp:// upstream", h.Title)
	case f.At == AtBody:
		return fmt.Errorf("at: body needs HTTP, and this proxy speaks %s; use at: response or truncate", h.Title)
	case f.Error != nil && f.At == AtResponse:
		return errors.New("a database that reports an error has not done the work, so error cannot be at: response; use drop to lose a reply")
	}
	return cmp.Or(h.checkError(f.Error), h.checkMatch("match", f.Match), h.checkMatch("scope", f.Scope))
}

func (h databaseHandler) checkMatch(key string, m *Match) error {
	return checkMatchKeys(key, m, h.Title, h.MatchKeys)
}

// fits spares what the server answers even in trouble, such as BEGIN and pings, unless a match asks for it.
func (h databaseHandler) fits(f Fault) func(*Statement) bool {
	if f.Error == nil && (f.Slow == 0 || !h.TimesStatements) {
		return fitsAll
	}
	fits := (*wire.Request).Works
	if f.Match != nil {
		fits = func(r *wire.Request) bool { return r.Role != wire.Login }
	}
	if named, _ := h.namedError(f.Error); named.Fits != nil {
		fits = named.Fits
	}
	return func(s *Statement) bool { return s != nil && fits(s.request) }
}

func (h databaseHandler) newServer() func(*session) {
	serve := h.NewServer()
	return func(s *session) {
		c := newConversation(s, h.Protocol)
		var err error
		if h.TLSScheme != "" && c.ServesTLS() {
			err = c.SecureCaller()
		}
		if err == nil {
			err = serve(c)
		}
		if err != nil {
			s.cut(c.endingOf(err))
		}
	}
}
