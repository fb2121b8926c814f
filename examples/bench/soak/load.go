package main

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// patience is when a caller gives up. With the rate, it bounds the exchanges in flight.
const patience = 400 * time.Millisecond

// schemes name the proxies too. The TCP one carries HTTP/1.1.
var schemes = []string{"http", "h2c", "tcp"}

var payload = bytes.Repeat([]byte("soak"), 16<<10)

func startUpstream() (*http.Server, string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, "", err
	}
	server := &http.Server{Protocols: new(http.Protocols), IdleTimeout: 5 * time.Second, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		w.Write(payload[:min(int(size), len(payload))])
	})}
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }()
	return server, listener.Addr().String(), nil
}

// caller sends to one proxy.
type caller struct {
	url       string
	transport *http.Transport
}

// newCaller closes all its connections when ctx ends. CloseIdleConnections would miss those that are not idle yet,
// and the proxy would be blamed for them.
func newCaller(ctx context.Context, scheme, addr string) caller {
	protocols := new(http.Protocols)
	protocols.SetHTTP1(scheme != "h2c")
	protocols.SetUnencryptedHTTP2(scheme == "h2c")
	dial := func(_ context.Context, network, addr string) (net.Conn, error) {
		conn, err := net.DialTimeout(network, addr, patience)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}
	return caller{"http://" + addr, &http.Transport{Protocols: protocols, DialContext: dial, MaxIdleConnsPerHost: 16}}
}

func (c caller) exchange() (ok bool) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	body := payload[:rand.N(len(payload))]
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return false
	}
	request.Close = rand.N(10) == 0
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	return err == nil && bytes.Equal(answer, body)
}

// drive sends until ctx ends, and returns once every exchange has.
func drive(ctx context.Context, callers []caller, rate int) (sent, failed int64) {
	var inFlight sync.WaitGroup
	var failures atomic.Int64
	for tick := time.Tick(time.Second / time.Duration(rate)); ctx.Err() == nil; <-tick {
		c := callers[sent%int64(len(callers))]
		sent++
		inFlight.Go(func() {
			if !c.exchange() {
				failures.Add(1)
			}
		})
	}
	inFlight.Wait()
	return sent, failures.Load()
}
