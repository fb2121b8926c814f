//go:build linux

package main

import (
	"net"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

// target notes when requests arrive.
type target struct {
	url string

	mu       sync.Mutex
	arrivals []time.Time
}

func startTarget() (*target, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	t := &target{url: "http://" + listener.Addr().String()}
	server := &fasthttp.Server{Handler: t.serve, Logger: silent{}, ConnState: resetOnClose}
	go func() { _ = server.Serve(listener) }() // It serves until the program ends.
	return t, nil
}

// resetOnClose leaves no ports in TIME_WAIT, which would slow or block whichever generator has the next turn.
func resetOnClose(conn net.Conn, state fasthttp.ConnState) {
	if socket, ok := conn.(*net.TCPConn); ok && state == fasthttp.StateNew {
		_ = socket.SetLinger(0)
	}
}

type silent struct{}

func (silent) Printf(string, ...any) {}

func (t *target) serve(ctx *fasthttp.RequestCtx) {
	t.mu.Lock()
	t.arrivals = append(t.arrivals, time.Now())
	t.mu.Unlock()
	ctx.SetContentType("application/json")
	ctx.SetBodyString(`{"status":"paid","order":"` + string(ctx.Request.Header.Peek("X-Request-Id")) + `"}`)
}

// take returns the arrivals since it was last called.
func (t *target) take() []time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	arrivals := t.arrivals
	t.arrivals = nil
	return arrivals
}
