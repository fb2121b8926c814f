package history

import (
	"net/http"
	"strings"
	"unicode"
)

// The methods in this file answer what a call is in the same terms for every protocol, so that those who judge
// a history need not know which one it spoke. A protocol that names its own operations fills in [Head.Statement].

// Role tells what a call is for.
type Role string

// The roles of a call.
const (
	Read Role = "read"
	// Write changes something, and could change it again if it were repeated.
	Write Role = "write"
	// IdempotentWrite changes nothing more when it is repeated, like PUT or Redis's SET.
	IdempotentWrite Role = "idempotent_write"
	// Commit makes the writes of its transaction last.
	Commit Role = "commit"
	// Wait blocks by design until there is news, like BLPOP or LISTEN.
	Wait Role = "wait"
	// Login opens a session.
	Login Role = "login"
	// Connect is an attempt to connect that a fault stopped. Only an intercepted service shows them.
	Connect Role = "connect"
	// Housekeeping does no work of its own, like BEGIN, ROLLBACK or a ping.
	Housekeeping Role = "housekeeping"
	// Opaque is a connection or a tunnel whose content the proxy could not read.
	Opaque Role = "opaque"
)

// Role tells what the call is for.
func (h *Head) Role() Role {
	if h.Statement != nil {
		return h.Statement.Role
	}
	switch h.Method {
	case "", http.MethodConnect:
		return Opaque
	case http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace:
		return Read
	case http.MethodPut, http.MethodDelete:
		return IdempotentWrite
	}
	return Write
}

// Operation is equal for calls that ask for the same thing about different records: "GET /orders/*", a gRPC
// method, or the shape of a statement.
func (h *Head) Operation() string {
	switch {
	case h.Statement != nil:
		return h.Statement.Shape
	case h.GRPC:
		return h.Path
	case h.Method == "":
		return ""
	}
	path, _, _ := strings.Cut(h.Path, "?")
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if strings.ContainsFunc(segment, unicode.IsDigit) {
			segments[i] = "*"
		}
	}
	return h.Method + " " + strings.Join(segments, "/")
}

// Asked is what the call asked for, as people write it: "POST /pay?id=7", or the shape of a statement. It is empty
// for a raw connection. Two calls are the same call if Asked and BodyHash are equal.
func (h *Head) Asked() string {
	if h.Statement != nil {
		return h.Statement.Shape
	}
	return strings.TrimSpace(h.Method + " " + h.Path)
}
