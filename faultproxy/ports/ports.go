// Package ports finds ports that stay free until a service gets round to using them.
package ports

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strconv"
)

// The range lies below the ports that systems hand to outgoing connections and to listeners on port 0,
// since those could take a port while its service is starting, restarting or refusing connections.
// It lies above 10080, the highest port that browsers and Node's fetch refuse to call.
const (
	first      = 10100
	last       = 19999
	twinOffset = 10000
	attempts   = 200 // with half of the range taken, all of them fail once in 2^200
)

func draw() int { return first + rand.N(last-first+1) }

// Reservations holds ports against other runs, in this process or another.
type Reservations struct {
	claims []io.Closer
}

// Reserve returns a TCP port that is free on host.
func (r *Reservations) Reserve(host string) (string, error) {
	var err error
	for range attempts {
		port := draw()
		// A UDP socket on a twin port is the claim: it leaves the port itself free, and vanishes with the process.
		var claim net.PacketConn
		claim, err = net.ListenPacket("udp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port+twinOffset)))
		if err != nil {
			continue
		}
		var trial net.Listener
		trial, err = net.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
		if err != nil {
			_ = claim.Close()
			continue
		}
		r.claims = append(r.claims, claim)
		stopListening(trial.(*net.TCPListener))
		return strconv.Itoa(port), trial.Close()
	}
	return "", fmt.Errorf("found no free port: %w", err)
}

// Release gives up all reservations.
func (r *Reservations) Release() {
	for _, claim := range r.claims {
		_ = claim.Close()
	}
	r.claims = nil
}
