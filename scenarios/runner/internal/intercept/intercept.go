// Package intercept decides where the connections and name lookups of a program and its children go, with no
// change to the program and without root.
//
// A seccomp filter stops each call to connect. The supervisor borrows the caller's socket, connects it where a
// [Network] says, and lets the caller go on. The bytes of a connection never pass the supervisor.
package intercept

import (
	"fmt"
	"net"
	"net/netip"
	"strconv"
)

// Address is where a program asked to connect: a Unix socket, or else an IP address.
type Address struct {
	Socket string
	IP     netip.AddrPort
	// Name is the one that the program looked up to find IP, if it did.
	Name string
}

// Host is the name by which people know an IP address. Both loopback addresses are localhost.
func (a Address) Host() string {
	switch ip := a.IP.Addr(); {
	case a.Name != "":
		return a.Name
	case ip == netip.IPv6Loopback() || ip == localhost || ip.IsUnspecified():
		return "localhost"
	}
	return a.IP.Addr().String()
}

// String is a host:port, or the path of a socket.
func (a Address) String() string {
	if a.Socket != "" {
		return a.Socket
	}
	return net.JoinHostPort(a.Host(), strconv.Itoa(int(a.IP.Port())))
}

var localhost = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Route is what becomes of a connection. The zero Route leaves it alone.
type Route struct {
	// To is a TCP address, also for a connection that was meant for a Unix socket.
	To      netip.AddrPort
	Refused bool
}

// Answer is what becomes of a lookup.
type Answer struct {
	Kind AnswerKind
	IP   netip.Addr // for Found
}

// AnswerKind is the outcome of a lookup.
type AnswerKind int

// The outcomes. The zero one leaves the lookup to the name server that was asked.
const (
	Found AnswerKind = iota + 1
	NoSuchName
	ServerFailure
	NoAnswer
)

// Lookup is a question to a name server.
type Lookup struct {
	// Name is in lower case, without a final dot or a search domain.
	Name string
	// Chief is set for the one question that stands for the lookup. Resolvers also ask for IPv6 addresses, and try
	// the name under each search domain.
	Chief bool
	// Gone reports whether the program has stopped waiting.
	Gone func() bool
}

// Network is the world as an intercepted program meets it. Its methods are called from many goroutines.
type Network interface {
	// Connect must return quickly, since other connections wait. gone reports whether the socket has been closed.
	Connect(to Address, gone func() bool) Route
	// Lookup may take long.
	Lookup(Lookup) Answer
	// Unresolved hears of a name that the real name server did not know.
	Unresolved(name string)
	// Missed hears of a connection that went on without having been looked at.
	Missed(error)
}

// IsPublic reports whether ip is on the internet, rather than on this machine or a private network.
func IsPublic(ip netip.Addr) bool {
	ip = ip.Unmap()
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && !carrierGrade.Contains(ip)
}

// carrierGrade is private in practice: VPNs and some clusters use it.
var carrierGrade = netip.MustParsePrefix("100.64.0.0/10")

func unavailable(cause error) error {
	return fmt.Errorf("connections cannot be intercepted here: %w. Without interception, list each dependency under "+
		"proxies in a scenario file and give the service ${proxy.NAME.url}; `chaos init` writes such a file", cause)
}
