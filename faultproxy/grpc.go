package faultproxy

import (
	"slices"
	"strconv"
	"strings"
)

// Code is a gRPC status by its lower-case name, such as "unavailable". Empty means none.
type Code string

var codeNames = []string{
	"ok", "cancelled", "unknown", "invalid_argument", "deadline_exceeded", "not_found", "already_exists",
	"permission_denied", "resource_exhausted", "failed_precondition", "aborted", "out_of_range", "unimplemented",
	"internal", "unavailable", "data_loss", "unauthenticated",
}

// Values lists the names, in the order of their numbers.
func (Code) Values() []string { return slices.Clone(codeNames) }

// Number is the code's number on the wire, or -1 for none.
func (c Code) Number() int { return slices.Index(codeNames, string(c)) }

// UnmarshalText accepts a name in any case, or its number.
func (c *Code) UnmarshalText(text []byte) error {
	if n, err := strconv.Atoi(string(text)); err == nil && n >= 0 && n < len(codeNames) {
		text = []byte(codeNames[n])
	} else if strings.EqualFold(string(text), "canceled") {
		text = []byte("cancelled")
	}
	return setEnum(c, text)
}

// MarshalText writes the name.
func (c Code) MarshalText() ([]byte, error) { return []byte(c), nil }
