// Package discover learns what an intercepted service calls. Each connection passes a relay, which tells its protocol
// from the first bytes.
package discover

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios/runner/internal/intercept"
)

// mostAddresses keeps a crawler from opening a relay for each host.
const mostAddresses = 50

// Network is the [intercept.Network] that watches. The caller must call Close.
type Network struct {
	// Allow names the hosts that may be reached at a public address.
	Allow []string

	trust atomic.Pointer[trust]

	mu         sync.Mutex
	relays     []*relay
	unresolved []string
	missed     error
	changed    time.Time
}

type trust struct {
	authority *faultproxy.Authority
	files     []string
}

// Trust must come before the service starts. It tells what the service trusts beside the system's authorities: the
// one whose certificates let a relay look inside TLS, and those in the files.
func (n *Network) Trust(authority *faultproxy.Authority, files []string) {
	n.trust.Store(&trust{authority, files})
}

// systemSockets are where the C library and the service manager talk to the machine. They are no dependencies.
var systemSockets = []string{"/run/systemd/", "/run/dbus/", "/var/run/dbus/", "/run/user/", "/var/lib/sss/", "/dev/log"}

// Connect leads a connection to the relay for its address.
func (n *Network) Connect(to intercept.Address, _ func() bool) intercept.Route {
	if to.Socket != "" && !isDependencySocket(to.Socket) {
		return intercept.Route{}
	}
	refused := n.refuses(to)
	n.mu.Lock()
	defer n.mu.Unlock()
	i := slices.IndexFunc(n.relays, func(r *relay) bool { return r.to.String() == to.String() })
	if i < 0 {
		r, err := n.newRelay(to)
		if err != nil {
			n.missed = cmp.Or(n.missed, err)
			return intercept.Route{Refused: refused}
		}
		i, n.relays, n.changed = len(n.relays), append(n.relays, r), time.Now()
	}
	if refused {
		n.relays[i].note(func(seen *Seen) { seen.Refused = true })
	}
	return intercept.Route{To: n.relays[i].listener.Addr().(*net.TCPAddr).AddrPort(), Refused: refused}
}

func (n *Network) refuses(to intercept.Address) bool {
	return intercept.IsPublic(to.IP.Addr()) && !slices.ContainsFunc(n.Allow, func(host string) bool {
		ip, _ := netip.ParseAddr(host)
		return strings.EqualFold(host, to.Name) || ip == to.IP.Addr()
	})
}

// isDependencySocket also leaves out a socket that is not there, since clients try several usual places.
func isDependencySocket(path string) bool {
	_, err := os.Stat(path)
	return err == nil && !slices.ContainsFunc(systemSockets, func(prefix string) bool { return strings.HasPrefix(path, prefix) })
}

func (n *Network) newRelay(to intercept.Address) (*relay, error) {
	if len(n.relays) >= mostAddresses {
		return nil, fmt.Errorf("it connects to more than %d addresses", mostAddresses)
	}
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	r := &relay{network: n, to: to, listener: listener, seen: Seen{Address: to}}
	go intercept.Serve(listener, r.serve)
	return r, nil
}

// Lookup leaves each name to the real name server.
func (*Network) Lookup(intercept.Lookup) intercept.Answer { return intercept.Answer{} }

// Unresolved notes a name that the service would have called.
func (n *Network) Unresolved(name string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Contains(n.unresolved, name) && len(n.unresolved) < mostAddresses {
		n.unresolved = append(n.unresolved, name)
	}
}

// Missed notes why the list may not be whole.
func (n *Network) Missed(err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.missed = cmp.Or(n.missed, err)
}

// Changed is when the service last called a new address.
func (n *Network) Changed() time.Time {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.changed
}

// Found is what has been seen so far.
type Found struct {
	Seen       []Seen
	Unresolved []string
	// Missed is why some connections went unseen, or nil.
	Missed error
}

// Pinned counts the relays whose certificate the service has turned down.
func (f Found) Pinned() (n int) {
	for _, seen := range f.Seen {
		if errors.Is(seen.Opaque, errPinned) {
			n++
		}
	}
	return n
}

// Found lists the addresses in the order of their names, so that two runs agree.
func (n *Network) Found() Found {
	n.mu.Lock()
	defer n.mu.Unlock()
	found := Found{Unresolved: slices.Sorted(slices.Values(n.unresolved)), Missed: n.missed}
	for _, r := range n.relays {
		found.Seen = append(found.Seen, r.snapshot())
	}
	slices.SortFunc(found.Seen, func(a, b Seen) int { return strings.Compare(a.Address.String(), b.Address.String()) })
	return found
}

// Close stops the relays. Their connections end with the service.
func (n *Network) Close() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, r := range n.relays {
		_ = r.listener.Close()
	}
}
