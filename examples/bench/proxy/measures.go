//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// measure is one experiment, which gives a value for each of its rows.
type measure struct {
	scheme   string
	upstream func(*bench) (addr string, stop func(), err error)
	peers    []subject
	take     func(*bench, *process) ([]float64, error)
	rows     []row
}

var measures = []measure{
	{"tcp", startOrigin, []subject{toxiproxy, haproxy}, requests, []row{
		{"TCP requests/s", "%.0f", map[subject]goal{toxiproxy: {atLeast: 1.2}}},
		{"TCP CPU per request", "%.1f µs", nil},
	}},
	{"tcp", serving(flood), []subject{toxiproxy, haproxy}, bulk(0), []row{
		{"TCP bulk", "%.0f MB/s", map[subject]goal{toxiproxy: {atLeast: 1.7}}},
	}},
	{"tcp", serving(flood), []subject{toxiproxy}, bulk(100 * time.Millisecond), []row{
		{"TCP bulk under 100 ms latency", "%.0f MB/s", map[subject]goal{toxiproxy: {atLeast: 1.7}}},
	}},
	{"tcp", serving(echo), []subject{toxiproxy}, idle, []row{
		{"Memory per idle connection", "%.1f KiB", map[subject]goal{toxiproxy: {atMost: 0.25}}},
		{"A fault change with those connections", "%.2f ms", map[subject]goal{toxiproxy: {atMost: 0.05}}},
	}},
	{"http", startOrigin, []subject{reverseProxy, nginx}, requests, []row{
		{"HTTP/1.1 requests/s", "%.0f", map[subject]goal{reverseProxy: {atLeast: 1.5}, nginx: {atLeast: 0.7}}},
		{"HTTP/1.1 CPU per request", "%.1f µs", nil},
	}},
	{"tcp", serving(echo), []subject{toxiproxy}, latencyError, []row{
		{"Median error of 20 ms latency", "%.0f µs", map[subject]goal{toxiproxy: {atMost: 1}}},
	}},
	{"tcp", serving(flood), []subject{toxiproxy}, bandwidthError, []row{
		{"Error of 1 MB/s bandwidth", "%.2f%%", map[subject]goal{toxiproxy: {valueAtMost: 1}}},
	}},
}

func startOrigin(b *bench) (string, func(), error) {
	p, err := b.start(origin, "", "")
	if err != nil {
		return "", nil, err
	}
	return p.addr, p.stop, nil
}

func serving(handle func(net.Conn)) func(*bench) (string, func(), error) {
	return func(*bench) (string, func(), error) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", nil, err
		}
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go func() {
					defer conn.Close()
					handle(conn)
				}()
			}
		}()
		return listener.Addr().String(), func() { _ = listener.Close() }, nil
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

var wrkSummary = regexp.MustCompile(`(?s)(\d+) requests in.*Requests/sec:\s+([\d.]+)`)

func requests(b *bench, p *process) ([]float64, error) {
	before := p.usage()
	output, err := exec.CommandContext(b.ctx, "wrk", "-t1", "-c64", fmt.Sprintf("-d%.0fs", b.duration.Seconds()), "http://"+p.addr).CombinedOutput()
	summary := wrkSummary.FindStringSubmatch(string(output))
	if err != nil || summary == nil || strings.Contains(string(output), "errors") || strings.Contains(string(output), "Non-2xx") {
		return nil, errors.Join(fmt.Errorf("wrk: %s", output), err)
	}
	count, _ := strconv.ParseFloat(summary[1], 64)
	rate, _ := strconv.ParseFloat(summary[2], 64)
	return []float64{rate, float64((p.usage().cpu - before.cpu).Microseconds()) / count}, nil
}

// download returns the bytes a second from a flood. The count runs from the end of one read to the end of another,
// so it does not depend on how large the pieces are.
func download(p *process, warmUp, duration time.Duration) (float64, error) {
	conn, err := net.Dial("tcp", p.addr)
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

func bulk(latency time.Duration) func(*bench, *process) ([]float64, error) {
	return func(b *bench, p *process) ([]float64, error) {
		if latency > 0 {
			if err := p.addLatency(latency); err != nil {
				return nil, err
			}
		}
		rate, err := download(p, warmUp, b.duration)
		return []float64{rate / 1e6}, err
	}
}

func bandwidthError(b *bench, p *process) ([]float64, error) {
	const limit = 1_000_000
	if err := p.addBandwidth(limit); err != nil {
		return nil, err
	}
	rate, err := download(p, warmUp, b.duration)
	return []float64{100 * math.Abs(rate-limit) / limit}, err
}

// idle opens connections that carry one round trip each, and then adds a fault through the proxy's HTTP API.
func idle(b *bench, p *process) ([]float64, error) {
	if err := p.clearFaults(); err != nil { // opens the connection to the API
		return nil, err
	}
	before := p.usage()
	for range b.connections {
		conn, err := net.Dial("tcp", p.addr)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		if err := ping(conn); err != nil {
			return nil, err
		}
	}
	time.Sleep(warmUp)
	memory := float64(p.usage().rss-before.rss) / 1024 / float64(b.connections)
	began := time.Now()
	err := p.addLatency(100 * time.Millisecond)
	return []float64{memory, time.Since(began).Seconds() * 1000}, err
}

// latencyError is how far a round trip is from the injected delay, so it includes the cost of the proxy itself.
func latencyError(b *bench, p *process) ([]float64, error) {
	const delay = 20 * time.Millisecond
	if err := p.addLatency(delay); err != nil {
		return nil, err
	}
	conn, err := net.Dial("tcp", p.addr)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	misses := make([]float64, b.duration/delay)
	for i := range misses {
		began := time.Now()
		if err := ping(conn); err != nil {
			return nil, err
		}
		misses[i] = float64((time.Since(began) - delay).Abs().Microseconds())
	}
	return []float64{median(misses)}, nil
}
