//go:build !linux

package discover

import "net/netip"

// Listening finds nothing here, where no service can be intercepted either.
func Listening([]int) []netip.AddrPort { return nil }
