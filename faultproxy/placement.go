package faultproxy

import "cmp"

// Placement is the point in an exchange at which a fault strikes.
type Placement string

// The placements. The zero value means AtRequest.
const (
	AtRequest  Placement = "request"  // the upstream never sees the call
	AtResponse Placement = "response" // the upstream has done the work
	AtBody     Placement = "body"     // the caller has the response headers
)

// Values lists the spellings.
func (Placement) Values() []string { return []string{"request", "response", "body"} }

// UnmarshalText accepts one of Values.
func (p *Placement) UnmarshalText(text []byte) error { return setEnum(p, text) }

// MarshalText writes the spelling.
func (p Placement) MarshalText() ([]byte, error) { return []byte(p), nil }

// Direction is a way that bytes flow on a TCP connection.
type Direction string

// The directions. The zero value means Both for Hang, and Downstream for latency and the stream effects.
const (
	Upstream   Direction = "upstream"   // from the caller
	Downstream Direction = "downstream" // to the caller
	Both       Direction = "both"
)

// Values lists the spellings.
func (Direction) Values() []string { return []string{"upstream", "downstream", "both"} }

// UnmarshalText accepts one of Values.
func (d *Direction) UnmarshalText(text []byte) error { return setEnum(d, text) }

// MarshalText writes the spelling.
func (d Direction) MarshalText() ([]byte, error) { return []byte(d), nil }

func (f *Fault) placement() Placement { return cmp.Or(f.At, AtRequest) }

// covers reports whether f acts on the bytes of a connection that flow in direction d.
func (f *Fault) covers(d Direction) bool {
	switch {
	case f.Error != nil || f.TLS != "" || f.Drop == GoAway:
		return false // the time for a reply or a handshake has passed
	case f.Drop == Silent:
		return false // the connections that it picked have faults of their own
	case f.Direction != "":
		return f.Direction == d || f.Direction == Both
	case f.placement() != AtRequest:
		return d == Downstream
	case f.Hang || f.Blackhole || f.Drop != "":
		return true
	case f.At == AtRequest:
		return d == Upstream
	}
	return d == Downstream
}
