package intercept

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/chaos/chaos/faultproxy"
)

// Proxies is the [Network] in which connections to some addresses go through proxies. Add them all before using it.
type Proxies struct {
	// Others decides on the connections that match no proxy. Where it leaves one alone, it goes where it was meant to.
	Others Network

	stands []*stand
}

// stand is a proxy with the address that it stands for.
type stand struct {
	proxy  *faultproxy.Proxy
	listen netip.AddrPort

	socket string
	host   string // as Address.Host gives it
	port   uint16
	// fixed are the addresses by which the host is reached without asking a name server.
	fixed []netip.Addr
}

// Add makes a proxy stand for a host:port or the path of a Unix socket.
func (p *Proxies) Add(address string, proxy *faultproxy.Proxy) {
	s := &stand{proxy: proxy, listen: netip.MustParseAddrPort(proxy.Addr())}
	if s.listen.Addr().IsUnspecified() {
		s.listen = netip.AddrPortFrom(localhost, s.listen.Port())
	}
	p.stands = append(p.stands, s)
	host, port, err := net.SplitHostPort(address)
	if err != nil || filepath.IsAbs(address) {
		s.socket = address
		return
	}
	number, _ := strconv.Atoi(port) // the scenario was validated
	s.host, s.port = host, uint16(number)
	s.fixed, _ = hostsFileOnly.LookupNetIP(context.Background(), "ip", host)
}

var hostsFileOnly = net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
	return nil, errors.New("no name server is asked")
}}

// A name gets an address in this part of the loopback network, so that nothing leaves the machine even if it is not
// intercepted. The third byte tells the stand, and the last counts the name's moves.
var madeUp = netip.MustParsePrefix("127.77.0.0/16")

// Lookup answers the names of proxies. Where several have one name, it is the faults of any that count.
func (p *Proxies) Lookup(lookup Lookup) Answer {
	var answer Answer
	for i, s := range p.stands {
		if s.host != lookup.Name {
			continue
		}
		switch failure, moves := s.proxy.OnLookup(lookup.Chief, lookup.Gone); {
		case failure != "":
			return Answer{Kind: failures[failure]}
		case answer.Kind == 0 || moves > 0:
			answer = Answer{Kind: Found, IP: netip.AddrFrom4([4]byte{127, 77, byte(i), byte(1 + moves)})}
		}
	}
	if answer.Kind == 0 {
		return p.Others.Lookup(lookup)
	}
	return answer
}

var failures = map[faultproxy.Lookup]AnswerKind{
	faultproxy.NXDomain: NoSuchName, faultproxy.ServFail: ServerFailure, faultproxy.DNSTimeout: NoAnswer,
}

// Connect leads a connection to the proxy that stands for its address.
func (p *Proxies) Connect(to Address, gone func() bool) Route {
	moves := -1
	if madeUp.Contains(to.IP.Addr()) && int(to.IP.Addr().As4()[2]) < len(p.stands) {
		ip := to.IP.Addr().As4()
		to.Name, moves = p.stands[ip[2]].host, int(ip[3])-1
	}
	for _, s := range p.stands {
		if s.listen == to.IP {
			return Route{Refused: s.proxy.OnConnect(-1, true, gone)}
		}
	}
	for _, s := range p.stands {
		if s.standsFor(to) {
			return Route{To: s.listen, Refused: s.proxy.OnConnect(moves, s.counts(to), gone)}
		}
	}
	if moves >= 0 {
		return p.connectBeside(to, gone)
	}
	return p.Others.Connect(to, gone)
}

// counts is true for one family of addresses only, since a client tries both of a name's within one attempt.
func (s *stand) counts(to Address) bool {
	isV4 := func(ip netip.Addr) bool { return ip.Unmap().Is4() }
	return to.Socket != "" || isV4(to.IP.Addr()) == (len(s.fixed) == 0 || slices.ContainsFunc(s.fixed, isV4))
}

func (s *stand) standsFor(to Address) bool {
	if s.socket != "" || to.Socket != "" {
		return s.socket != "" && to.Socket != "" && resolved(s.socket) == resolved(to.Socket)
	}
	if s.port != to.IP.Port() {
		return false
	}
	asIP := Address{IP: to.IP}.Host()
	for _, ip := range s.fixed {
		if (Address{IP: netip.AddrPortFrom(ip.Unmap(), 0)}).Host() == asIP {
			return true
		}
	}
	return s.host == to.Host()
}

// resolved follows links such as /var/run. The socket itself need not exist.
func resolved(socket string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(socket)); err == nil {
		return filepath.Join(dir, filepath.Base(socket))
	}
	return socket
}

// connectBeside deals with another port of a proxy's host, whose real address the program was never told.
func (p *Proxies) connectBeside(to Address, gone func() bool) Route {
	real, err := net.DefaultResolver.LookupNetIP(context.Background(), "ip4", to.Name)
	if err != nil {
		p.Others.Unresolved(to.Name)
		return Route{Refused: true}
	}
	to.IP = netip.AddrPortFrom(real[0].Unmap(), to.IP.Port())
	if route := p.Others.Connect(to, gone); route != (Route{}) {
		return route
	}
	return Route{To: to.IP}
}

// Unresolved is passed on.
func (p *Proxies) Unresolved(name string) { p.Others.Unresolved(name) }

// Missed is passed on.
func (p *Proxies) Missed(err error) { p.Others.Missed(err) }
