package faultproxy

// Drop is a way to end a connection. On TCP it strikes at once or, given a Direction or AtResponse, when bytes
// next flow that way; those bytes are lost. Latency in the same fault comes first.
type Drop string

// The ways to drop. On HTTP/2, Reset resets the one stream and Close closes the whole connection.
const (
	Reset Drop = "reset"
	Close Drop = "close"
)

// Values lists the spellings.
func (Drop) Values() []string { return []string{"reset", "close"} }

// UnmarshalText accepts one of Values.
func (d *Drop) UnmarshalText(text []byte) error { return setEnum(d, text) }

// MarshalText writes the spelling.
func (d Drop) MarshalText() ([]byte, error) { return []byte(d), nil }

var dropEffect = effect{
	key:      "drop",
	present:  func(f *Fault) bool { return f.Drop != "" },
	describe: func(f *Fault) string { return string(f.Drop) },
}
