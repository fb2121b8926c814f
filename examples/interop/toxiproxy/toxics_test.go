package toxiproxy

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	client "github.com/Shopify/toxiproxy/v2/client"

	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

const delay = 200 * time.Millisecond

type attributes = client.Attributes

func create(t *testing.T, api, upstream string) *client.Proxy {
	listen, _ := porttest.Reserve(t)
	proxy, err := client.NewClient(api).CreateProxy(listen, listen, upstream)
	must(t, err)
	t.Cleanup(func() { _ = proxy.Delete() }) // before its name and port are free for another; the test may have done so
	return proxy
}

func add(t *testing.T, proxy *client.Proxy, kind, stream string, settings attributes) string {
	t.Helper()
	toxic, err := proxy.AddToxic("", kind, stream, 1, settings)
	must(t, err)
	return toxic.Name
}

func dial(t *testing.T, addr string) net.Conn {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// exchange sends size bytes and reads them back. It returns how many came, and why no more did.
func exchange(conn net.Conn, size int, limit time.Duration) (int, error) {
	sent, got := bytes.Repeat([]byte("0123456789"), size/10), make([]byte, size)
	_ = conn.SetDeadline(time.Now().Add(limit))
	if _, err := conn.Write(sent); err != nil {
		return 0, err
	}
	n, err := io.ReadFull(conn, got)
	if !bytes.Equal(got[:n], sent[:n]) {
		return n, errors.New("the bytes were altered")
	}
	return n, err
}

func ping(conn net.Conn) error {
	_, err := exchange(conn, 10, time.Minute)
	return err
}

func TestEachToxic(t *testing.T) {
	onBoth(t, func(t *testing.T, program string) {
		api := serve(t, program)
		for _, c := range []struct {
			kind     string
			settings attributes
			arrives  int // of 1,000 bytes
			ending   error
			least    time.Duration
		}{
			{"noop", nil, 1000, nil, 0},
			{"latency", attributes{"latency": 250, "jitter": 50}, 1000, nil, delay},
			{"bandwidth", attributes{"rate": 3}, 1000, nil, delay},
			{"bandwidth", attributes{"rate": 0}, 0, os.ErrDeadlineExceeded, 0},
			{"slicer", attributes{"average_size": 100, "size_variation": 10, "delay": 30_000}, 1000, nil, delay},
			{"timeout", attributes{"timeout": 0}, 0, os.ErrDeadlineExceeded, 0},
			{"timeout", attributes{"timeout": 200}, 0, io.EOF, delay},
			{"reset_peer", attributes{"timeout": 0}, 0, syscall.ECONNRESET, 0},
			{"reset_peer", attributes{"timeout": 200}, 0, syscall.ECONNRESET, delay},
			{"limit_data", attributes{"bytes": 0}, 0, io.EOF, 0},
		} {
			for _, stream := range []string{"upstream", "downstream"} {
				t.Run(c.kind+" "+stream, func(t *testing.T) {
					t.Parallel()
					proxy := create(t, api, upstream(t, echo))
					add(t, proxy, c.kind, stream, c.settings)
					limit, began := time.Minute, time.Now()
					if errors.Is(c.ending, os.ErrDeadlineExceeded) {
						limit = delay
					}
					n, err := exchange(dial(t, proxy.Listen), 1000, limit)
					if took := time.Since(began); n != c.arrives || !errors.Is(err, c.ending) || took < c.least {
						t.Errorf("%v: %d bytes and %v in %v; want %d and %v in %v or more", c.settings, n, err, took, c.arrives, c.ending, c.least)
					}
				})
			}
		}
	})
}

var behaviours = map[string]func(t *testing.T, proxy *client.Proxy, open net.Conn){
	"latencies add up on an open connection": func(t *testing.T, proxy *client.Proxy, open net.Conn) {
		add(t, proxy, "latency", "upstream", attributes{"latency": 100})
		_, err := proxy.UpdateToxic(add(t, proxy, "latency", "", nil), 1, attributes{"latency": 100})
		must(t, err)
		began := time.Now()
		if err := ping(open); err != nil || time.Since(began) < delay {
			t.Errorf("got %v after %v, want an answer after %v", err, time.Since(began), delay)
		}
	},
	"limit_data counts across reads and other toxics": func(t *testing.T, proxy *client.Proxy, open net.Conn) {
		add(t, proxy, "limit_data", "", attributes{"bytes": 25})
		must(t, ping(open))
		add(t, proxy, "latency", "", attributes{"latency": 1})
		if n, err := exchange(open, 100, time.Minute); n != 15 || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %d bytes and %v, want 15 and the end", n, err)
		}
	},
	"slow_close puts off the close": func(t *testing.T, proxy *client.Proxy, open net.Conn) {
		add(t, proxy, "slow_close", "", attributes{"delay": 200})
		proxy.Upstream = upstream(t, func(net.Conn) {})
		must(t, proxy.Save())
		began := time.Now()
		if _, err := io.ReadAll(dial(t, proxy.Listen)); err != nil || time.Since(began) < delay {
			t.Errorf("got %v after %v, want the end after %v", err, time.Since(began), delay)
		}
	},
	"timeout closes an idle connection": func(t *testing.T, proxy *client.Proxy, open net.Conn) {
		add(t, proxy, "timeout", "", attributes{"timeout": 50})
		wantClosed(t, open)
	},
	"removing timeout closes its connections": func(t *testing.T, proxy *client.Proxy, open net.Conn) {
		must(t, proxy.RemoveToxic(add(t, proxy, "timeout", "", nil)))
		wantClosed(t, open)
		must(t, ping(dial(t, proxy.Listen)))
	},
	"removing latency lets held bytes go": func(t *testing.T, proxy *client.Proxy, open net.Conn) {
		name := add(t, proxy, "latency", "", attributes{"latency": 3_600_000})
		if _, err := exchange(open, 10, delay); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("got %v, want a timeout", err)
		}
		must(t, proxy.RemoveToxic(name))
		must(t, ping(open))
	},
	"toxicity is drawn once for each connection": func(t *testing.T, proxy *client.Proxy, _ net.Conn) {
		_, err := proxy.AddToxic("", "limit_data", "", 0.5, nil)
		must(t, err)
		spared := 0
		for range 100 {
			if conn := dial(t, proxy.Listen); ping(conn) == nil {
				must(t, ping(conn))
				spared++
			}
		}
		if spared < 20 || spared > 80 {
			t.Errorf("%d of 100 connections were spared, want about half", spared)
		}
	},
	"saving an unchanged proxy cuts nothing": func(t *testing.T, proxy *client.Proxy, open net.Conn) {
		must(t, proxy.Save())
		must(t, proxy.Enable())
		must(t, ping(open))
	},
	"a disabled proxy refuses, and keeps its port and toxics": func(t *testing.T, proxy *client.Proxy, open net.Conn) {
		add(t, proxy, "limit_data", "", nil)
		must(t, proxy.Disable())
		wantClosed(t, open)
		if _, err := net.Dial("tcp", proxy.Listen); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("got %v, want a refusal", err)
		}
		must(t, proxy.Enable())
		if err := ping(dial(t, proxy.Listen)); !errors.Is(err, io.EOF) {
			t.Errorf("got %v, want the toxic to close it", err)
		}
	},
	"deleting a proxy closes its connections": func(t *testing.T, proxy *client.Proxy, open net.Conn) {
		must(t, proxy.Delete())
		wantClosed(t, open)
	},
	"an upstream that is down closes the caller": func(t *testing.T, proxy *client.Proxy, _ net.Conn) {
		proxy.Upstream, _ = porttest.Reserve(t)
		must(t, proxy.Save())
		wantClosed(t, dial(t, proxy.Listen))
	},
}

func wantClosed(t *testing.T, conn net.Conn) {
	t.Helper()
	must(t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	if rest, err := io.ReadAll(conn); len(rest) > 0 || err != nil {
		t.Errorf("got %q and %v, want a plain close", rest, err)
	}
}

func TestBehaviours(t *testing.T) {
	onBoth(t, func(t *testing.T, program string) {
		api := serve(t, program)
		for name, test := range behaviours {
			t.Run(name, func(t *testing.T) {
				proxy := create(t, api, upstream(t, echo))
				open := dial(t, proxy.Listen)
				must(t, ping(open))
				test(t, proxy, open)
			})
		}
	})
}
