// Package wire is the seam between the proxy and a protocol whose calls it can read, such as PostgreSQL's.
//
// A protocol knows its messages: where a call begins and ends, what it asks, and how its server words an error.
// The proxy knows the rest: sockets, TLS, which faults pick a call, waiting, cutting and recording.
package wire

import "net/url"

// Protocol describes one protocol.
type Protocol struct {
	// Name is the protocol in reports, as in "postgres", and Title in messages, as in "PostgreSQL".
	Name, Title string
	// Port is used where the URL has none.
	Port string
	// Schemes are those of its URLs, the usual one first.
	Schemes []string
	// TLSScheme is set where TLS begins with the first byte and has a scheme of its own, as rediss does. The proxy
	// then shakes hands with both sides by itself.
	TLSScheme string
	// Security reads what a URL says about TLS, and refuses options that would lead a caller round the proxy. Its
	// error must not quote the URL, which may hold a password. Nil means Plain.
	Security func(*url.URL) (Security, error)

	// MatchKeys are the keys of a match that can select its calls.
	MatchKeys []string
	// Errors are the errors that a fault can name.
	Errors []NamedError
	// ErrorKey is the key that gives any other error: "sqlstate", "code" or "message".
	ErrorKey string
	// CheckError refuses a value of ErrorKey that the server could not send.
	CheckError func(Error) error

	// TimesStatements means that the server has a statement timeout or can cancel a statement. The protocol then
	// carries out slow with [Call.Slow]; otherwise slow is latency.
	TimesStatements bool

	// NewServer is called once for each proxy, so that its connections can share state. The function that it
	// returns serves one connection, and may return as soon as it has called [Conn.Relay].
	NewServer func() func(Conn) error
}

// Security is how a URL asks for TLS.
type Security int

// The ways to ask for TLS. The proxy serves TLS of its own accord from Mirrored on, since the caller may insist.
const (
	Plain     Security = iota
	Preferred          // if the server offers it, unverified
	Mirrored           // offered to the caller if the server offers it, and used with the server if the caller takes it
	Required           // unverified
	Verified           // against the system's authorities, or as upstream_tls says
)

// NamedError is an error that a fault can ask for by name.
type NamedError struct {
	Name string
	// Fits reports whether the real server could answer the request with it. Nil means [Request.Works].
	Fits func(*Request) bool
}

// Error is the error that a fault asks for: one with a Name, or else one with a Code, a Message or both.
type Error struct {
	Name, Code, Message string
}
