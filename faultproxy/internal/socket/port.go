package socket

import (
	"errors"
	"fmt"
	"net"
	"time"
)

// Mode is how a port treats new connections.
type Mode int

// The modes, each of which outranks those before it.
const (
	Accepting Mode = iota
	Ignoring
	Refusing
)

// Port is a listening address that can stop and resume accepting. It is not safe for concurrent use.
type Port struct {
	addr     net.Addr
	serve    func(net.Conn)
	mode     Mode
	listener net.Listener
	stopped  chan struct{} // closed when the listener's accept loop has returned
	release  func()        // frees the address while refusing
}

// NewPort calls serve, which must not block, with each connection that listener accepts.
func NewPort(listener net.Listener, serve func(net.Conn)) *Port {
	p := &Port{addr: listener.Addr(), serve: serve}
	p.accept(listener)
	return p
}

func (p *Port) accept(listener net.Listener) {
	stopped := make(chan struct{})
	p.listener, p.stopped, p.mode = listener, stopped, Accepting
	go func() {
		defer close(stopped)
		for {
			conn, err := listener.Accept()
			switch {
			case err == nil:
				p.serve(conn)
			case errors.Is(err, net.ErrClosed):
				return
			default:
				time.Sleep(10 * time.Millisecond) // out of descriptors, most likely; callers wait in the backlog
			}
		}
	}()
}

// Set changes the mode.
func (p *Port) Set(mode Mode) error {
	if mode == p.mode {
		return nil
	}
	if p.mode == Refusing {
		listener, err := net.Listen(p.addr.Network(), p.addr.String())
		if err != nil {
			return fmt.Errorf("listening again: %w", err)
		}
		p.release()
		p.accept(listener)
	}
	if mode == Refusing {
		_ = p.Close() // the descriptor is gone either way
		p.release = reserve(p.addr)
	} else if mode != p.mode {
		if err := ignoreConnections(p.listener, mode == Ignoring); err != nil {
			return fmt.Errorf("filtering the port: %w", err)
		}
	}
	p.mode = mode
	return nil
}

// Close frees the address. Once it returns, serve is not called again.
func (p *Port) Close() error {
	if p.mode == Refusing {
		p.release()
		return nil
	}
	err := p.listener.Close()
	<-p.stopped
	return err
}
