package socket

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"sync"
	"time"
)

const (
	// A failed accept most likely means no descriptor is left. Callers wait in the backlog, and the loop must not spin.
	acceptPause = 10 * time.Millisecond
	// A connection to ourselves takes microseconds, unless its SYN was dropped, which is sent again only after a second.
	plugTimeout = 250 * time.Millisecond
)

// Mode is how a port treats new connections.
type Mode int

// The modes, each of which outranks those before it.
const (
	Accepting Mode = iota
	Ignoring
	Refusing
)

// Listen listens in plain TCP. Go's default, Multipath TCP, costs time on every read and write.
func Listen(addr string) (net.Listener, error) {
	var config net.ListenConfig
	config.SetMultipathTCP(false)
	return config.Listen(context.Background(), "tcp", addr)
}

// Port is a listening address that can stop and resume accepting. It is not safe for concurrent use.
type Port struct {
	serve    func(net.Conn)
	failed   func(error)
	mode     Mode
	listener net.Listener
	stopped  chan struct{} // closed when the accept loop has returned
	release  func()        // frees what keeps the port ignoring or refusing
	plugs    sync.Map      // the addresses of the port's own connections to itself
}

// NewPort calls serve, which must not block, with each connection that listener accepts, and failed with each error.
func NewPort(listener net.Listener, serve func(net.Conn), failed func(error)) *Port {
	p := &Port{listener: listener, serve: serve, failed: failed}
	p.startAccepting()
	return p
}

func (p *Port) startAccepting() {
	p.mode, p.stopped, p.release = Accepting, make(chan struct{}), func() {}
	go func() {
		defer close(p.stopped)
		for {
			conn, err := p.listener.Accept()
			if errors.Is(err, net.ErrClosed) || errors.Is(err, os.ErrDeadlineExceeded) {
				return
			}
			if err != nil {
				p.failed(err)
				time.Sleep(acceptPause)
				continue
			}
			_, own := p.plugs.LoadAndDelete(conn.RemoteAddr().String())
			if own {
				Close(conn)
			} else {
				p.serve(Direct(conn))
			}
		}
	}()
}

func (p *Port) stopAccepting(listener *net.TCPListener) {
	_ = listener.SetDeadline(Past)
	<-p.stopped
}

// Set changes the mode.
func (p *Port) Set(mode Mode) error {
	switch {
	case mode == p.mode:
		return nil
	case mode == Refusing:
		_ = p.Close() // the descriptor is gone either way
		p.mode, p.release = Refusing, Reserve(p.listener.Addr().String())
		return nil
	case p.mode == Ignoring:
		return p.unplug()
	case p.mode == Refusing:
		listener, err := Listen(p.listener.Addr().String())
		if err != nil {
			return fmt.Errorf("listening again: %w", err)
		}
		p.release()
		p.listener = listener
		p.startAccepting()
		return p.Set(mode)
	}
	return p.plug()
}

// plug shrinks the accept queue to one place and takes that place, after which Linux drops every SYN.
// Unlike a packet filter, this needs no privilege.
func (p *Port) plug() error {
	if err := setBacklog(p.listener, 0); err != nil {
		return err
	}
	p.stopAccepting(p.listener.(*net.TCPListener))
	p.mode = Ignoring
	conn, err := net.DialTimeout("tcp", p.listener.Addr().String(), plugTimeout)
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return nil // a caller took the place first
	} else if err != nil {
		return errors.Join(err, p.unplug())
	}
	p.plugs.Store(conn.LocalAddr().String(), nil)
	p.release = func() { Close(conn) }
	return nil
}

func (p *Port) unplug() error {
	if err := setBacklog(p.listener, math.MaxInt32); err != nil { // the kernel lowers it to its own limit
		return err
	}
	p.release()
	_ = p.listener.(*net.TCPListener).SetDeadline(time.Time{})
	p.startAccepting()
	return nil
}

// Close frees the address. Once it returns, serve is not called again.
func (p *Port) Close() error {
	defer p.release()
	if p.mode == Refusing {
		return nil
	}
	if tcp, ok := p.listener.(*net.TCPListener); ok {
		p.stopAccepting(tcp)
		stopListening(tcp)
	}
	err := p.listener.Close()
	<-p.stopped
	return err
}
