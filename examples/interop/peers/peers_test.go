// Package peers tests the proxy between other people's clients and servers.
package peers

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

// brief is the deadline of a call that a fault is meant to stall.
const brief = 200 * time.Millisecond

func start(t *testing.T, config faultproxy.Config) *faultproxy.Proxy {
	t.Helper()
	proxy, err := faultproxy.Start(config)
	must(t, err)
	t.Cleanup(func() { must(t, proxy.Close()) })
	return proxy
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inject keeps the faults in place until the test or subtest ends.
func inject(t *testing.T, proxy *faultproxy.Proxy, faults ...faultproxy.Fault) {
	t.Helper()
	must(t, proxy.SetFaults(faults...))
	t.Cleanup(func() { must(t, proxy.SetFaults()) })
}

// churn switches between faults that must lose no byte, until the test or subtest ends.
func churn(t *testing.T, proxy *faultproxy.Proxy) {
	faults := [][]faultproxy.Fault{
		{{Latency: &faultproxy.Latency{Delay: 3 * time.Millisecond}, Jitter: 2 * time.Millisecond}},
		{{Hang: true}},
		{{Slice: &faultproxy.Slice{Size: 700, Variation: 600}}},
		{{Bandwidth: 2e6}},
		nil,
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for i := 0; t.Context().Err() == nil; i++ {
			if err := proxy.SetFaults(faults[i%len(faults)]...); err != nil {
				t.Error(err)
			}
			time.Sleep(2 * time.Millisecond)
		}
	}()
	t.Cleanup(func() {
		<-done
		must(t, proxy.SetFaults())
	})
}

func within(t *testing.T, limit time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	t.Cleanup(cancel)
	return ctx
}

// patient bounds a call that is meant to end by itself.
func patient(t *testing.T) context.Context { return within(t, 30*time.Second) }

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}
