package discover

import (
	"net"
	"sync"
	"time"

	"github.com/chaos/chaos/scenarios/runner/internal/intercept"
)

// dialLimit lets a dependency that is out of reach be named before the service's own start-up time is over.
const dialLimit = 10 * time.Second

// relay carries the connections to one address.
type relay struct {
	network  *Network
	to       intercept.Address
	listener net.Listener

	mu   sync.Mutex
	seen Seen
}

func (r *relay) note(change func(*Seen)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.seen)
}

func (r *relay) snapshot() Seen {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen
}

func (r *relay) dial() (net.Conn, error) {
	switch {
	case r.to.Socket != "":
		return net.DialTimeout("unix", r.to.Socket, dialLimit)
	case r.to.Host() == "localhost": // The service may have meant to try the other family next.
		return net.DialTimeout("tcp", r.to.String(), dialLimit)
	}
	return net.DialTimeout("tcp", r.to.IP.String(), dialLimit)
}

func (r *relay) serve(conn net.Conn) {
	upstream, err := r.dial()
	if err != nil {
		r.note(func(seen *Seen) { seen.Failure = err })
		_ = conn.(*net.TCPConn).SetLinger(0) // a reset is the nearest thing to a refusal
		return
	}
	defer upstream.Close()
	r.note(func(seen *Seen) { seen.Reached = true })
	caller, server := open(conn), open(upstream)
	scheme := sniff(caller, server)
	if scheme == handshake {
		r.serveTLS(caller, server)
		return
	}
	r.note(func(seen *Seen) { seen.learn(scheme, false) })
	if scheme == postgres {
		go func() {
			<-server.arrived
			agreed := string(server.first) == "S"
			r.note(func(seen *Seen) { seen.TLS = seen.TLS || agreed })
		}()
	}
	intercept.Join(caller, server)
}
