package intercept

import (
	"math"
	"net"
	"net/netip"
	"strings"
	"sync"

	"github.com/miekg/dns"
)

const (
	dnsPort = 53
	// answerTTL is short, so that a client which honours it meets a fault within its phase.
	answerTTL = 1
)

// resolver stands in for the name servers that a program asks. It answers the names that the network knows, and
// passes other questions on.
type resolver struct {
	network       Network
	searchDomains []string

	mu sync.Mutex
	// standIns has a socket for each name server, so that a question's socket tells whom it was meant for.
	standIns map[netip.AddrPort]*net.UDPConn
	askers   map[uint16]func() bool // by port, whether the socket is gone
	names    map[netip.Addr]string
}

func newResolver(network Network) *resolver {
	r := &resolver{
		network: network, standIns: map[netip.AddrPort]*net.UDPConn{}, askers: map[uint16]func() bool{}, names: map[netip.Addr]string{},
	}
	if config, err := dns.ClientConfigFromFile("/etc/resolv.conf"); err == nil { // without the file there are none
		r.searchDomains = config.Search
	}
	return r
}

func (r *resolver) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.standIns {
		_ = conn.Close()
	}
}

func addressOf(conn *net.UDPConn) netip.AddrPort { return conn.LocalAddr().(*net.UDPAddr).AddrPort() }

func (r *resolver) standInFor(server netip.AddrPort) (netip.AddrPort, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.standIns[server] == nil {
		conn, err := net.ListenUDP("udp4", net.UDPAddrFromAddrPort(netip.AddrPortFrom(localhost, 0)))
		if err != nil {
			return netip.AddrPort{}, err
		}
		r.standIns[server] = conn
		go r.serve(conn, server)
	}
	return addressOf(r.standIns[server]), nil
}

func (r *resolver) serverBehind(standIn netip.AddrPort) (netip.AddrPort, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for server, conn := range r.standIns {
		if addressOf(conn) == standIn {
			return server, true
		}
	}
	return netip.AddrPort{}, false
}

func (r *resolver) noteAsker(port uint16, gone func() bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.askers[port] = gone
}

func (r *resolver) askerAt(port uint16) (gone func() bool, known bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	gone, known = r.askers[port]
	return gone, known
}

// nameOf returns the name that was last looked up to find ip, or "".
func (r *resolver) nameOf(ip netip.Addr) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.names[ip]
}

func (r *resolver) serve(conn *net.UDPConn, server netip.AddrPort) {
	buffer := make([]byte, math.MaxUint16)
	for {
		n, from, err := conn.ReadFromUDPAddrPort(buffer)
		if err != nil {
			return
		}
		var question dns.Msg
		if question.Unpack(buffer[:n]) != nil || len(question.Question) != 1 {
			continue
		}
		go func() {
			if reply := r.answer(&question, server, from.Port()); reply != nil {
				reply.Compress = true
				if packed, err := reply.Pack(); err == nil {
					_, _ = conn.WriteToUDPAddrPort(packed, from) // a lost answer is nothing new to a resolver
				}
			}
		}()
	}
}

// answer returns nil to say nothing.
func (r *resolver) answer(question *dns.Msg, server netip.AddrPort, port uint16) *dns.Msg {
	gone, known := r.askerAt(port)
	if !known {
		return nil // it is not from an intercepted program
	}
	asked := question.Question[0]
	name, searched := r.withoutSearchDomain(asked.Name)
	reply := new(dns.Msg).SetReply(question)
	reply.RecursionAvailable = true
	chief := asked.Qtype == dns.TypeA && !searched
	switch answer := r.network.Lookup(Lookup{Name: name, Chief: chief, Gone: gone}); answer.Kind {
	case NoAnswer:
		return nil
	case NoSuchName:
		reply.Rcode = dns.RcodeNameError
	case ServerFailure:
		reply.Rcode = dns.RcodeServerFailure
	case Found:
		if asked.Qtype == dns.TypeA {
			header := dns.RR_Header{Name: asked.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: answerTTL}
			reply.Answer = []dns.RR{&dns.A{Hdr: header, A: answer.IP.AsSlice()}}
		}
	default:
		real, err := dns.Exchange(question, server.String())
		if err != nil {
			reply.Rcode = dns.RcodeServerFailure
		} else {
			reply = real
		}
		if chief && reply.Rcode != dns.RcodeSuccess {
			r.network.Unresolved(name)
		}
	}
	r.learn(name, reply.Answer)
	return reply
}

func (r *resolver) withoutSearchDomain(asked string) (name string, hadOne bool) {
	name = strings.ToLower(strings.TrimSuffix(asked, "."))
	for _, domain := range r.searchDomains {
		if short, found := strings.CutSuffix(name, "."+strings.ToLower(strings.TrimSuffix(domain, "."))); found {
			return short, true
		}
	}
	return name, false
}

func (r *resolver) learn(name string, records []dns.RR) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, record := range records {
		var found net.IP
		switch record := record.(type) {
		case *dns.A:
			found = record.A
		case *dns.AAAA:
			found = record.AAAA
		}
		// Many names lead to localhost, and it has one of its own.
		if ip, ok := netip.AddrFromSlice(found); ok && ip.Unmap() != localhost && ip != netip.IPv6Loopback() {
			r.names[ip.Unmap()] = name
		}
	}
}
