package drivers

import (
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// The tests with go-redis are in peers.
func TestRedis(t *testing.T) {
	t.Parallel()
	ioredis := nodeConsole(t, "ioredis")
	addr := daemon.Redis(t, "--requirepass", private, "--enable-debug-command", "yes", "--busy-reply-threshold", "10",
		"--loading-process-events-interval-bytes", "1024")
	admin := redis.NewClient(&redis.Options{Addr: addr, Password: private, MaxRetries: -1, ReadTimeout: patience})
	defer admin.Close()
	url := "redis://:" + private + "@" + addr + "/2"

	t.Run("without a fault", func(t *testing.T) {
		compareWithoutFault(t, ioredis, url, "SET session:? ?", func(c *console) {
			c.do("query", "SET session:"+private, strings.Repeat(private+" ü\\", 50_000))
			c.do("query", "EVAL", "return {1, 'two', {3}}", "0")
			c.query("GET session:"+private, "INCR session:"+private, "MULTI", "INCR n", "HSET h a 1", "EXEC", "HGETALL h", "BLPOP none 0.01", "FLUSHDB")
		})
	})

	do := func(t *testing.T, args ...any) { must(t, admin.Do(patient(t), args...).Err()) }
	awaitRefusal := func(t *testing.T) {
		eventually(t, "the server refuses", func() bool { return admin.SetXX(patient(t), "probe", 1, 0).Err() != nil })
	}
	for _, tr := range []trouble{{
		name: "readonly", shows: "READONLY",
		provoke: func(t *testing.T) {
			_, unused := porttest.Reserve(t)
			do(t, "REPLICAOF", "127.0.0.1", unused)
			t.Cleanup(func() { do(t, "REPLICAOF", "NO", "ONE") })
		},
	}, {
		name: "oom", shows: "OOM",
		provoke: func(t *testing.T) {
			do(t, "CONFIG", "SET", "maxmemory", 1)
			t.Cleanup(func() { do(t, "CONFIG", "SET", "maxmemory", 0) })
		},
	}, {
		name: "busy", shows: "BUSY",
		provoke: func(t *testing.T) {
			inBackground(t, func() { admin.Eval(patient(t), "while true do end", nil) })
			t.Cleanup(func() { do(t, "SCRIPT", "KILL") })
			awaitRefusal(t)
		},
	}, {
		name: "loading", shows: "LOADING",
		provoke: func(t *testing.T) {
			do(t, "DEBUG", "POPULATE", 50_000)
			do(t, "CONFIG", "SET", "key-load-delay", 2000)
			inBackground(t, func() { admin.Do(patient(t), "DEBUG", "RELOAD") })
			t.Cleanup(func() { do(t, "CONFIG", "SET", "key-load-delay", 0) })
			awaitRefusal(t)
		},
	}} {
		tr.fault = named(tr.name, "")
		tr.session = func(c *console, provoke func()) {
			provoke()
			c.query("GET k", "SET k v", "DEL gone", "PING", "PUBLISH c m", "MULTI", "INCR n", "EXEC")
		}
		tr.compare(t, url, []*console{ioredis}, func(*testing.T) {})
	}
}
