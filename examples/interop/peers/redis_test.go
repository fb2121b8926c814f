package peers

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/faultproxy"
)

func connectRedis(t *testing.T, addr string) *redis.Client {
	t.Helper()
	client := redis.NewClient(&redis.Options{Addr: addr, MaxRetries: -1, ContextTimeoutEnabled: true, ReadTimeout: time.Minute})
	t.Cleanup(func() { _ = client.Close() })
	must(t, client.Ping(patient(t)).Err())
	return client
}

func TestRedisOverRawTCP(t *testing.T) {
	t.Parallel()
	addr := daemon.Redis(t)
	direct := connectRedis(t, addr)
	proxy := start(t, faultproxy.Config{Upstream: "tcp://" + addr})
	blob := noise(2_000_000)
	must(t, direct.Set(patient(t), "blob", blob, 0).Err())

	t.Run("a pipeline keeps its order under changing faults", func(t *testing.T) {
		pipeline := connectRedis(t, proxy.Addr()).Pipeline()
		churn(t, proxy)
		large := pipeline.Get(patient(t), "blob")
		counts := make([]*redis.IntCmd, 5000)
		for i := range counts {
			counts[i] = pipeline.Incr(t.Context(), "count")
		}
		_, err := pipeline.Exec(patient(t))
		must(t, err)
		for i, count := range counts {
			if count.Val() != int64(i+1) {
				t.Fatalf("reply %d is %d", i+1, count.Val())
			}
		}
		if !bytes.Equal([]byte(large.Val()), blob) {
			t.Error("the large value was altered")
		}
	})

	t.Run("hang holds a published message until it is lifted", func(t *testing.T) {
		subscription := connectRedis(t, proxy.Addr()).Subscribe(patient(t), "news")
		defer subscription.Close()
		_, err := subscription.Receive(patient(t))
		must(t, err)
		inject(t, proxy, faultproxy.Fault{Hang: true})
		must(t, direct.Publish(patient(t), "news", "held").Err())
		if got, err := subscription.ReceiveTimeout(t.Context(), brief); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("got %v, %v; want a timeout", got, err)
		}
		must(t, proxy.SetFaults())
		if got, err := subscription.ReceiveMessage(patient(t)); err != nil || got.Payload != "held" {
			t.Errorf("got %v, %v; want the held message", got, err)
		}
	})

	t.Run("latency reaches a pooled connection", func(t *testing.T) {
		client := connectRedis(t, proxy.Addr())
		inject(t, proxy, faultproxy.Fault{Latency: &faultproxy.Latency{Delay: brief}})
		began := time.Now()
		must(t, client.Ping(patient(t)).Err())
		if took := time.Since(began); took < brief {
			t.Errorf("a ping took %v, want %v or more", took, brief)
		}
	})

	t.Run("truncate cuts a value short", func(t *testing.T) {
		client := connectRedis(t, proxy.Addr())
		inject(t, proxy, faultproxy.Fault{Truncate: new(faultproxy.Size(5000))})
		if err := client.Get(patient(t), "blob").Err(); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %v, want an unexpected EOF", err)
		}
	})
}
