package intercept

import (
	"crypto/rand"
	"net"
	"net/netip"
	"sync"
)

// bridges are Unix sockets that lead to TCP addresses. A socket cannot change its family, and one put in its
// place would be lost to the caller's event loop.
type bridges struct {
	mu        sync.Mutex
	listeners map[netip.AddrPort]net.Listener
}

// to returns the name of the socket that leads to target.
func (b *bridges) to(target netip.AddrPort) (string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.listeners[target] == nil {
		listener, err := net.Listen("unix", "@chaos-"+rand.Text())
		if err != nil {
			return "", err
		}
		if b.listeners == nil {
			b.listeners = map[netip.AddrPort]net.Listener{}
		}
		b.listeners[target] = listener
		go Serve(listener, func(caller net.Conn) {
			if upstream, err := net.Dial("tcp", target.String()); err == nil {
				Join(caller, upstream)
			}
		})
	}
	return b.listeners[target].Addr().String(), nil
}

func (b *bridges) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, listener := range b.listeners {
		_ = listener.Close()
	}
}
