package faultproxy_test

import (
	"bytes"
	"io"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

// The tests in this file are failures that other fault proxies have had.

func TestRemovingLatencyUnderAPausedReaderLosesNothing(t *testing.T) {
	t.Parallel()
	r, client, server := connect(t, latency(100*time.Millisecond))
	data := randomBytes(2, 16<<20)
	go func() {
		_, _ = server.Write(data)
		_ = server.Close()
	}()
	r.await(faultproxy.Released, 1)
	r.set()
	time.Sleep(7 * time.Second) // longer than any timeout after which a proxy might give up on the reader
	equal(t, "every byte came, in order", bytes.Equal(must(io.ReadAll(client)), data), true)
}

func TestStalledReaderBlocksNeitherChangesNorNewConnections(t *testing.T) {
	r := start(t, echoServer(t), latency(time.Millisecond))
	stalled := r.dial()
	check(t, stalled.SetWriteDeadline(time.Now().Add(300*time.Millisecond)))
	for chunk, err := make([]byte, 1<<20), error(nil); err == nil; {
		_, err = stalled.Write(chunk)
	}
	for _, fault := range []Fault{{Bandwidth: 1e6}, latency(2 * time.Millisecond), {Slice: &faultproxy.Slice{Size: 2}}} {
		r.set(fault)
		r.dial().send("ping").expect("ping")
	}
}

func TestReplyArrivesAfterHalfClose(t *testing.T) {
	needsLinux(t)
	for _, scheme := range []string{"tcp", "http"} {
		for _, faults := range [][]Fault{nil, {latency(30 * time.Millisecond)}, {{Hang: true}}} {
			upstream := listen(t)
			r := start(t, upstream.config(scheme), faults...)
			client := r.dial().send(get)
			check(t, client.CloseWrite())
			if len(faults) > 0 && faults[0].Hang {
				r.await(faultproxy.Held, 1)
				time.Sleep(50 * time.Millisecond) // time to mistake the FIN for a hang-up
				r.set()
			}
			server := upstream.next().expect(get)
			if scheme == "tcp" {
				server.expectEnd(faultproxy.Close)
			}
			check(t, server.send(ok).Close())
			client.expect(ok).expectEnd(faultproxy.Close)
			r.ended(1, faultproxy.Completed)
		}
	}
}

func TestUpstreamsResetIsAReset(t *testing.T) {
	for _, faults := range [][]Fault{nil, {latency(20 * time.Millisecond)}} {
		r, client, server := connect(t, faults...)
		client.send("query")
		server.expect("query").send("partial").reset()
		client.expect("partial").expectEnd(faultproxy.Reset)
		r.ended(1, faultproxy.UpstreamError)
	}
}

func TestFaultReachesAnOpenKeepAliveConnection(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("http"))
	client := r.dial()
	for _, want := range []int{200, 503} {
		status, _ := client.send(get).response()
		equal(t, "status", status, want)
		r.set(failure(503))
	}
}

type usage struct{ goroutines, descriptors, heapKB int }

func measure() usage {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	return usage{runtime.NumGoroutine(), len(must(os.ReadDir("/proc/self/fd"))), int(memory.HeapAlloc >> 10)}
}

func TestCallersWhoGiveUpLeaveNothingBehind(t *testing.T) {
	needsLinux(t)
	const callers = 1000
	for _, config := range []Config{newOrigin(t, hello).config("http"), echoServer(t)} {
		held := make(chan bool, callers)
		config.Observer = func(c Call) {
			if c.Stage == faultproxy.Held {
				held <- true
			}
		}
		proxy := must(faultproxy.Start(config))
		t.Cleanup(func() { check(t, proxy.Close()) })
		check(t, proxy.SetFaults(latency(time.Hour)))
		before := measure()
		conns := make([]net.Conn, callers)
		for i := range conns {
			conns[i] = must(net.Dial("tcp", proxy.Addr()))
			must(io.WriteString(conns[i], get))
			<-held
		}
		for _, conn := range conns {
			check(t, conn.Close())
		}
		// The latest calls stay, as do the runtime's records of goroutines and descriptors.
		const allowanceKB = 4000
		for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
			after := measure()
			if after.goroutines <= before.goroutines && after.descriptors <= before.descriptors && after.heapKB < before.heapKB+allowanceKB {
				break
			} else if time.Now().After(deadline) {
				t.Fatalf("%s: %+v before, %+v after", config.Upstream, before, after)
			}
		}
	}
}

func TestProbabilityZeroIsNoFault(t *testing.T) {
	shared := []Fault{
		latency(time.Hour), {Hang: true}, {Drop: faultproxy.Reset}, {Drop: faultproxy.Close}, {Bandwidth: 1}, {Corrupt: 1},
		{Truncate: new(faultproxy.Size(0))}, {Slice: &faultproxy.Slice{Size: 1, Delay: time.Hour}}, {SlowClose: time.Hour},
	}
	for scheme, own := range map[string]Fault{"tcp": {Hang: true, Discard: true, CloseAfter: 1}, "http": failure(503)} {
		faults := []Fault{chance(0, own)}
		for _, f := range shared {
			faults = append(faults, chance(0, f))
		}
		upstream := listen(t)
		r := start(t, upstream.config(scheme), faults...)
		const answer = "HTTP/1.1 200 OK\r\n\r\nuntil the end"
		client := r.dial().send(get)
		check(t, upstream.next().expect(get).send(answer).Close())
		client.expect(answer).expectEnd(faultproxy.Close)
		check(t, client.Close())
		equal(t, "hits", len(r.ended(1, faultproxy.Completed).Hits), 0)
	}
}

func TestLatencyDoesNotGrowWithSize(t *testing.T) {
	const delay = 200 * time.Millisecond
	for _, size := range []int{1000, 10_000_000} {
		r, client, server := connect(t, latency(delay))
		began, text := time.Now(), strings.Repeat("x", size)
		go func() { _, _ = io.WriteString(server, text) }()
		client.expect(text)
		atLeast(t, began, delay)
		// Time spent in holds, unlike time on the clock, does not grow on a busy machine.
		var waited time.Duration
		for _, hold := range r.Calls()[0].Holds {
			waited += hold.Released.Sub(hold.Start)
		}
		if waited > 5*delay {
			t.Errorf("%d bytes were held for %v in all, want about %v", size, waited, delay)
		}
	}
}

func TestSameSeedGivesTheSameFaults(t *testing.T) {
	config := newOrigin(t, hello).config("http")
	pattern := func(seed uint64, others ...Fault) string {
		config.Seed = seed
		return statuses(t, start(t, config, append(others, chance(0.3, failure(503)))...), 200)
	}
	first := pattern(7)
	equal(t, "the same seed", pattern(7), first)
	equal(t, "beside another fault", pattern(7, chance(0.5, latency(1))), first)
	equal(t, "another seed gives the same", pattern(8) == first, false)
	if hit := strings.Count(first, "5"); hit < 40 || hit > 80 {
		t.Errorf("%d of 200 calls were hit, want about 60", hit)
	}
}

func TestBlackholeMakesAConnectTimeoutFire(t *testing.T) {
	needsLinux(t)
	config := echoServer(t)
	config.Listener = listen(t).TCPListener
	r := start(t, config)
	pooled := r.dial().send("a").expect("a")
	r.set(Fault{Blackhole: true})
	_, err := net.DialTimeout("tcp", r.Addr(), 100*time.Millisecond)
	failsWith(t, err, "timeout")
	pooled.send("b")
	equal(t, "effect", r.await(faultproxy.Held, 1).Holds[0].Effect, "blackhole")
	r.set(Fault{Blackhole: true}, latency(1))
	r.set()
	pooled.expect("b")
	r.dial().send("c").expect("c")
	equal(t, "calls", len(r.Calls()), 2)

	r.set(Fault{Refuse: true})
	r.set(Fault{Blackhole: true})
	_, err = net.DialTimeout("tcp", r.Addr(), 100*time.Millisecond)
	failsWith(t, err, "timeout")
}
