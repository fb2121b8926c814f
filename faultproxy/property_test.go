package faultproxy_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

func randomBytes(seed byte, n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

// harmlessFaults draws faults that may delay bytes but must not lose or change them.
func harmlessFaults(random *rand.Rand, raw bool) []Fault {
	faults := make([]Fault, random.IntN(4))
	for i := range faults {
		short := time.Duration(1+random.IntN(3000)) * time.Microsecond
		f := []Fault{
			{Hang: true},
			latency(time.Hour),
			with(latency(short), func(f *Fault) { f.Jitter = short }),
			{Bandwidth: faultproxy.Rate(1 + random.IntN(50e6))},
			{Slice: &faultproxy.Slice{Size: 4000, Variation: 4000, Delay: short / 100}},
			{SlowClose: time.Hour},
		}[random.IntN(6)]
		if raw {
			f.Direction = faultproxy.Direction(f.Direction.Values()[random.IntN(3)])
		} else if f.Hang || f.Latency != nil {
			f.At = faultproxy.Placement(f.At.Values()[random.IntN(3)])
		}
		faults[i] = chance(0.8, f)
	}
	return faults
}

// underChurn changes the faults at random for as long as transfer runs, and checks what it brought back.
func underChurn(t *testing.T, r *rig, seed byte, raw bool, transfer func(data []byte) ([]byte, error)) {
	random, data := rand.New(rand.NewPCG(uint64(seed), 0)), randomBytes(seed, 2<<20)
	done := make(chan error, 1)
	go func() {
		echoed, err := transfer(data)
		if err == nil && sha256.Sum256(echoed) != sha256.Sum256(data) {
			err = fmt.Errorf("seed %d: %d bytes came back for %d, with another checksum", seed, len(echoed), len(data))
		}
		done <- err
	}()
	for {
		r.set(harmlessFaults(random, raw)...)
		select {
		case err := <-done:
			check(t, err)
			return
		case <-time.After(time.Duration(random.IntN(2000)) * time.Microsecond):
		}
	}
}

// seeds yields at least that many seeds, and more until enough held calls were released: timing decides which faults a transfer meets.
func seeds(r *rig, atLeast byte, releases int) iter.Seq[byte] {
	return func(yield func(byte) bool) {
		for seed := range byte(100) {
			if seed >= atLeast && len(r.reached(faultproxy.Released)) >= releases || !yield(seed) {
				return
			}
		}
		r.await(faultproxy.Released, releases)
	}
}

func TestChangingFaultsLosesNoByteOnTCP(t *testing.T) {
	t.Parallel()
	r := start(t, echoServer(t))
	for seed := range seeds(r, 12, 10) {
		client := r.dial()
		underChurn(t, r, seed, true, func(data []byte) ([]byte, error) {
			go func() {
				for random := rand.New(rand.NewPCG(uint64(seed), 1)); len(data) > 0; {
					n, err := client.Write(data[:min(len(data), 1<<random.IntN(18))])
					if data = data[n:]; err != nil {
						return
					}
				}
				_ = client.CloseWrite()
			}()
			return io.ReadAll(client)
		})
	}
}

func TestChangingFaultsLosesNoByteOnHTTP(t *testing.T) {
	t.Parallel()
	eachVersion(t, func(t *testing.T, http2 bool, scheme string) {
		r := start(t, newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			_, _ = w.Write(body)
		}).config(scheme))
		client := r.client(http2)
		for seed := range seeds(r, 4, 1) {
			underChurn(t, r, seed, false, func(data []byte) ([]byte, error) {
				answer, err := client.Post(r.URL(), "", bytes.NewReader(data))
				if err != nil {
					return nil, err
				}
				defer answer.Body.Close()
				return io.ReadAll(answer.Body)
			})
		}
	})
}

func TestEveryCallEndsOnceAndNoDamagePassesForSuccess(t *testing.T) {
	text := string(randomBytes(3, 50_000))
	harmful := []Fault{{Drop: faultproxy.Reset}, {Drop: faultproxy.Close}, at(faultproxy.AtResponse, Fault{Drop: faultproxy.Reset}),
		at(faultproxy.AtBody, Fault{Drop: faultproxy.Close}), {Truncate: new(faultproxy.Size(40_000))}}
	eachVersion(t, func(t *testing.T, http2 bool, scheme string) {
		r := start(t, newOrigin(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }).config(scheme))
		client := r.client(http2)
		client.Timeout = 20 * time.Millisecond
		var callers sync.WaitGroup
		var stop atomic.Bool
		for range 4 {
			callers.Go(func() {
				for !stop.Load() {
					if body, err := tryFetch(client, r.URL()); err == nil && body != text {
						t.Errorf("%d bytes passed for the whole body", len(body))
					}
				}
			})
		}
		for random, i := rand.New(rand.NewPCG(4, 0)), 0; i < 100; i++ {
			r.set(append(harmlessFaults(random, false), chance(0.3, harmful[i%len(harmful)]))...)
			time.Sleep(2 * time.Millisecond)
		}
		r.await(faultproxy.Faulted, 1)
		stop.Store(true)
		callers.Wait()
		check(t, r.Close())
		latest := map[uint64]faultproxy.Stage{}
		for _, event := range r.events {
			if before := latest[event.ID]; before == faultproxy.Ended || (before == "") != (event.Stage == faultproxy.Began) {
				t.Fatalf("call %d: %s after %q", event.ID, event.Stage, before)
			}
			latest[event.ID] = event.Stage
			equal(t, "cause of "+string(event.Outcome), event.Cause, "")
		}
		for id, stage := range latest {
			equal(t, fmt.Sprint("last stage of call ", id), stage, faultproxy.Ended)
		}
	})
}
