//go:build linux

package main

import (
	"io"
	"math"
	"net"
	"time"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

func serving(handle func(net.Conn)) func(*harness.Bench) (*harness.Process, error) {
	return func(*harness.Bench) (*harness.Process, error) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go func() {
					defer conn.Close()
					handle(conn)
				}()
			}
		}()
		return &harness.Process{Addr: listener.Addr().String(), Stop: func() { _ = listener.Close() }}, nil
	}
}

func echo(conn net.Conn) {
	_, _ = io.CopyBuffer(struct{ io.Writer }{conn}, struct{ io.Reader }{conn}, make([]byte, 64))
}

// flood answers one byte with a stream that has no end.
func flood(conn net.Conn) {
	data := make([]byte, 1<<20)
	for _, err := conn.Read(data[:1]); err == nil; {
		_, err = conn.Write(data)
	}
}

func ping(conn net.Conn) error {
	data := make([]byte, 1)
	_, err := conn.Write(data)
	if err == nil {
		_, err = conn.Read(data)
	}
	return err
}

// download returns the bytes a second from a flood. The count runs from the end of one read to the end of another,
// so it does not depend on how large the pieces are.
func download(p *harness.Process, warmUp, duration time.Duration) (float64, error) {
	conn, err := net.Dial("tcp", p.Addr)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	data := make([]byte, 1<<20)
	rate := func(span time.Duration) float64 {
		began, total := time.Now(), 0
		for n := 0; err == nil && time.Since(began) < span; total += n {
			n, err = conn.Read(data)
		}
		return float64(total) / time.Since(began).Seconds()
	}
	err = ping(conn)
	rate(warmUp)
	result := rate(duration)
	return result, err
}

const warmUp = 500 * time.Millisecond

func bulk(latency time.Duration) func(*harness.Bench, *harness.Process) ([]float64, error) {
	return func(b *harness.Bench, p *harness.Process) ([]float64, error) {
		if latency > 0 {
			if err := addLatency(p, latency); err != nil {
				return nil, err
			}
		}
		rate, err := download(p, warmUp, b.Duration)
		return []float64{rate / 1e6}, err
	}
}

func bandwidthError(b *harness.Bench, p *harness.Process) ([]float64, error) {
	const limit = 1_000_000
	if err := addBandwidth(p, limit); err != nil {
		return nil, err
	}
	rate, err := download(p, warmUp, b.Duration)
	return []float64{100 * math.Abs(rate-limit) / limit}, err
}

// idle opens connections that carry one round trip each, and then adds a fault through the proxy's HTTP API.
func idle(b *harness.Bench, p *harness.Process) ([]float64, error) {
	if err := clearFaults(p); err != nil { // opens the connection to the API
		return nil, err
	}
	before := p.Usage()
	for range *connections {
		conn, err := net.Dial("tcp", p.Addr)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		if err := ping(conn); err != nil {
			return nil, err
		}
	}
	time.Sleep(warmUp)
	memory := float64(p.Usage().RSS-before.RSS) / 1024 / float64(*connections)
	began := time.Now()
	err := addLatency(p, 100*time.Millisecond)
	return []float64{memory, time.Since(began).Seconds() * 1000}, err
}

// latencyError is how far a round trip is from the injected delay, so it includes the cost of the proxy itself.
func latencyError(b *harness.Bench, p *harness.Process) ([]float64, error) {
	const delay = 20 * time.Millisecond
	if err := addLatency(p, delay); err != nil {
		return nil, err
	}
	conn, err := net.Dial("tcp", p.Addr)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	misses := make([]float64, b.Duration/delay)
	for i := range misses {
		began := time.Now()
		if err := ping(conn); err != nil {
			return nil, err
		}
		misses[i] = float64((time.Since(began) - delay).Abs().Microseconds())
	}
	return []float64{harness.Median(misses)}, nil
}
