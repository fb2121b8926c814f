package peers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// redisSession is one connection that retries nothing.
func redisSession(t *testing.T, url string, protocol int) *redis.Client {
	t.Helper()
	options, err := redis.ParseURL(url)
	must(t, err)
	options.Protocol, options.PoolSize, options.MaxRetries, options.ContextTimeoutEnabled, options.ReadTimeout = protocol, 1, -1, true, time.Minute
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	must(t, client.Ping(patient(t)).Err())
	return client
}

// exerciseRedis uses much of the protocol, and returns what the driver gave back.
func exerciseRedis(t *testing.T, url string, protocol int) []string {
	client, other, ctx := redisSession(t, url, protocol), redisSession(t, url, protocol), patient(t)
	var results []string
	note := func(commands ...redis.Cmder) {
		for _, command := range commands {
			results = append(results, command.String())
		}
	}
	note(client.FlushDB(ctx), client.HSet(ctx, "h", "a", 1), client.HGetAll(ctx, "h"), client.Get(ctx, "h"), client.Get(ctx, "none"))
	note(client.ZAdd(ctx, "z", redis.Z{Score: 1.5, Member: "m"}), client.ZRangeWithScores(ctx, "z", 0, -1))
	note(client.Eval(ctx, "return {1, {redis.call('INCR', KEYS[1]), ARGV[1]}, false}", []string{"n"}, "x"), client.EvalSha(ctx, strings.Repeat("0", 40), nil))
	queued, _ := client.TxPipelined(ctx, func(p redis.Pipeliner) error { p.Incr(ctx, "n"); p.LPush(ctx, "h", 1); p.Get(ctx, "n"); return nil })
	note(queued...)

	blob := noise(20_000_000)
	must(t, client.Set(ctx, "blob", blob, 0).Err())
	back, err := client.Get(ctx, "blob").Bytes()
	results = append(results, fmt.Sprint(bytes.Equal(back, blob), err))

	popped := make(chan redis.Cmder)
	go func() { popped <- client.BLPop(ctx, 0, "jobs") }()
	must(t, other.RPush(ctx, "jobs", "message").Err())
	note(<-popped)

	subscription := client.Subscribe(ctx, "a", "b")
	defer subscription.Close()
	for _, act := range []func() error{
		func() error { return nil }, func() error { return nil },
		func() error { return other.Publish(ctx, "b", "news").Err() },
		func() error { return subscription.Ping(ctx, "there") },
		func() error { return subscription.Unsubscribe(ctx, "a") },
	} {
		must(t, act())
		results = append(results, fmt.Sprint(subscription.Receive(ctx)))
	}
	return results
}

func TestRedisIsUnchangedWithoutFaults(t *testing.T) {
	t.Parallel()
	addr := daemon.Redis(t, "--requirepass", "s3cret")
	url := "redis://:s3cret@" + addr + "/2"
	proxy := start(t, faultproxy.Config{Upstream: url})
	for _, protocol := range []int{2, 3} {
		if direct, proxied := exerciseRedis(t, url, protocol), exerciseRedis(t, proxy.URL(), protocol); !slices.Equal(direct, proxied) {
			t.Errorf("RESP%d:\ndirect:  %q\nproxied: %q", protocol, direct, proxied)
		}
	}
	record, err := json.Marshal(proxy.Calls())
	must(t, err)
	if text := string(record); strings.Contains(text, "s3cret") || strings.Contains(text, "news") || strings.Contains(text, "unseen") || !strings.Contains(text, "HSET h ?") {
		t.Errorf("want shapes only, and no unread call: %s", text)
	}

	e2e.Require(t, "redis-benchmark")
	host, port, _ := net.SplitHostPort(proxy.Addr())
	output, err := exec.CommandContext(patient(t), "redis-benchmark", "-h", host, "-p", port, "-a", "s3cret", "-n", "1000", "-P", "8", "-c", "5", "-q").CombinedOutput()
	if err != nil || bytes.Contains(bytes.ToLower(output), []byte("error")) || !bytes.Contains(output, []byte("MSET")) {
		t.Errorf("redis-benchmark: %v\n%s", err, output)
	}
}

func TestRedisPipelineKeepsItsOrderUnderFaults(t *testing.T) {
	t.Parallel()
	proxy := start(t, faultproxy.Config{Upstream: "redis://" + daemon.Redis(t)})
	client := redisSession(t, proxy.URL(), 3)
	inject(t, proxy,
		faultproxy.Fault{Error: &faultproxy.Reply{Name: "loading"}, Probability: new(faultproxy.Probability(0.3))},
		faultproxy.Fault{Latency: &faultproxy.Latency{Delay: 5 * time.Millisecond}, Jitter: 5 * time.Millisecond, Probability: new(faultproxy.Probability(0.3))},
	)
	commands, _ := client.Pipelined(patient(t), func(p redis.Pipeliner) error {
		for range 3000 {
			p.Incr(t.Context(), "n")
		}
		return nil
	})
	var applied int64
	for _, command := range commands {
		if count, err := command.(*redis.IntCmd).Result(); err == nil && count == applied+1 {
			applied++
		} else if !redis.HasErrorPrefix(err, "LOADING") {
			t.Fatalf("after %d increments came %v", applied, command)
		}
	}
	if applied < 1800 || applied > 2400 {
		t.Errorf("%d of 3000 were applied, want about 70%%", applied)
	}
}

// reactions is what a driver is told for several kinds of command, on a session that was open before the trouble.
func reactions(ctx context.Context, client *redis.Client) []string {
	conn := client.Conn()
	defer conn.Close()
	var told []string
	for _, command := range []string{"GET k", "SET k v", "DEL gone", "PING", "PUBLISH c m", "MULTI", "INCR n", "EXEC", "DISCARD"} {
		var args []any
		for word := range strings.FieldsSeq(command) {
			args = append(args, word)
		}
		told = append(told, conn.Do(ctx, args...).String())
	}
	return told
}

func TestRedisErrorsAreTheServers(t *testing.T) {
	t.Parallel()
	background := func(ctx context.Context, client *redis.Client, args ...any) { go client.Do(ctx, args...) }
	for name, provoke := range map[string]func(context.Context, *redis.Client){
		"readonly": func(ctx context.Context, c *redis.Client) {
			_, unused := porttest.Reserve(t)
			c.Do(ctx, "REPLICAOF", "127.0.0.1", unused)
		},
		"oom":  func(ctx context.Context, c *redis.Client) { c.ConfigSet(ctx, "maxmemory", "1") },
		"busy": func(ctx context.Context, c *redis.Client) { background(ctx, c, "EVAL", "while true do end", 0) },
		"loading": func(ctx context.Context, c *redis.Client) {
			c.Do(ctx, "DEBUG", "POPULATE", 5000)
			c.ConfigSet(ctx, "key-load-delay", "2000")
			background(ctx, c, "DEBUG", "RELOAD")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := "redis://" + daemon.Redis(t, "--enable-debug-command", "yes", "--busy-reply-threshold", "10", "--loading-process-events-interval-bytes", "1024")
			proxy := start(t, faultproxy.Config{Upstream: url})
			proxied, direct, admin := redisSession(t, proxy.URL(), 3), redisSession(t, url, 3), redisSession(t, url, 3)
			inject(t, proxy, faultproxy.Fault{Error: &faultproxy.Reply{Name: name}})
			injected := reactions(patient(t), proxied)
			if written := direct.DBSize(patient(t)).Val(); written != 0 {
				t.Errorf("%d keys were written by commands that failed", written)
			}

			ctx := patient(t)
			provoke(ctx, admin)
			for direct.SetXX(ctx, "probe", 1, 0).Err() == nil {
				continue
			}
			if real := reactions(ctx, direct); !slices.Equal(injected, real) {
				t.Errorf("injected: %q\nreal:     %q", injected, real)
			}
			direct.ScriptKill(ctx) // or the server would not stop when asked
		})
	}
}

func TestRedisFaults(t *testing.T) {
	t.Parallel()
	url := "redis://" + daemon.Redis(t)
	direct := redisSession(t, url, 3)
	events := make(chan faultproxy.Call, 1000)
	proxy := start(t, faultproxy.Config{Upstream: url, Observer: func(call faultproxy.Call) { events <- call }})
	await := func(t *testing.T, stage faultproxy.Stage, command string) faultproxy.Call {
		for ctx := patient(t); ; {
			select {
			case call := <-events:
				if call.Stage == stage && call.Statement.Command == command {
					return call
				}
			case <-ctx.Done():
				t.Fatalf("no %s was %s", command, stage)
			}
		}
	}

	t.Run("a match picks by command and key", func(t *testing.T) {
		client := redisSession(t, proxy.URL(), 3)
		inject(t, proxy, faultproxy.Fault{Error: &faultproxy.Reply{Message: "TRYAGAIN soon"}, Match: &faultproxy.Match{Command: "*get", Key: "session:a*"}})
		ctx := patient(t)
		got := fmt.Sprintf("%v, %v, %v", client.MGet(ctx, "x", "session:a1").Err(), client.Get(ctx, "session:b1").Err(), client.Set(ctx, "session:a1", 1, 0).Err())
		if got != "TRYAGAIN soon, redis: nil, <nil>" {
			t.Error(got)
		}
	})

	t.Run("a lost reply leaves the write applied", func(t *testing.T) {
		client := redisSession(t, proxy.URL(), 3)
		inject(t, proxy, faultproxy.Fault{Drop: faultproxy.Reset, At: faultproxy.AtResponse, Match: &faultproxy.Match{Command: "INCR"}})
		err := client.Incr(patient(t), "lost").Err()
		call := await(t, faultproxy.Ended, "INCR")
		if count := direct.Get(patient(t), "lost").Val(); err == nil || count != "1" || call.Effect != "applied" || call.Outcome != faultproxy.Dropped {
			t.Errorf("error %v, count %s, call %+v", err, count, call)
		}
	})

	t.Run("each command behind a held one is seen, and so is the hang-up", func(t *testing.T) {
		inject(t, proxy, faultproxy.Fault{Hang: true})
		conn, err := net.Dial("tcp", proxy.Addr())
		must(t, err)
		for range 3 {
			fmt.Fprint(conn, "DECR held\r\n")
			await(t, faultproxy.Held, "DECR")
		}
		must(t, conn.Close())
		for range 3 {
			if call := await(t, faultproxy.Ended, "DECR"); call.Outcome != faultproxy.HungUp || call.Effect != "none" {
				t.Errorf("got %+v, want a hang-up with no effect", call)
			}
		}
	})

	t.Run("hang holds a published message until it is lifted", func(t *testing.T) {
		subscription := redisSession(t, proxy.URL(), 2).Subscribe(patient(t), "news")
		defer subscription.Close()
		_, err := subscription.Receive(patient(t))
		must(t, err)
		inject(t, proxy, faultproxy.Fault{Hang: true})
		must(t, direct.Publish(patient(t), "news", "held").Err())
		if got, err := subscription.ReceiveTimeout(t.Context(), brief); err == nil {
			t.Fatalf("got %v, want a timeout", got)
		}
		must(t, proxy.SetFaults())
		if got, err := subscription.ReceiveMessage(patient(t)); err != nil || got.Payload != "held" {
			t.Errorf("got %v, %v; want the held message", got, err)
		}
	})
}

func TestRedisAddressesThatLeadRoundTheProxyAreReported(t *testing.T) {
	t.Parallel()
	clusterNode := func(t *testing.T) (addr, bus string) {
		_, bus = porttest.Reserve(t)
		return daemon.Redis(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-require-full-coverage", "no"), bus
	}
	wantReport := func(t *testing.T, proxy *faultproxy.Proxy, reason string) {
		if !slices.ContainsFunc(proxy.Calls(), func(call faultproxy.Call) bool { return strings.Contains(call.Unseen, reason) }) {
			t.Errorf("%q was not reported: %+v", reason, proxy.Calls())
		}
	}

	t.Run("Cluster", func(t *testing.T) {
		t.Parallel()
		near, _ := clusterNode(t)
		far, bus := clusterNode(t)
		proxy := start(t, faultproxy.Config{Upstream: "redis://" + near})
		client, ctx := redisSession(t, proxy.URL(), 3), patient(t)
		host, port, _ := net.SplitHostPort(far)
		must(t, redisSession(t, "redis://"+far, 3).ClusterAddSlotsRange(ctx, 0, 16383).Err())
		must(t, redisSession(t, "redis://"+near, 3).Do(ctx, "CLUSTER", "MEET", host, port, bus).Err())
		for !redis.HasErrorPrefix(client.Get(ctx, "a").Err(), "MOVED") && ctx.Err() == nil {
			time.Sleep(20 * time.Millisecond) // until the nodes have met
		}
		wantReport(t, proxy, "Redis answered MOVED")
		must(t, client.ClusterSlots(ctx).Err()) //nolint:staticcheck // Cluster clients still send it.
		wantReport(t, proxy, "the addresses of its nodes")
	})

	t.Run("Sentinel", func(t *testing.T) {
		t.Parallel()
		config := filepath.Join(t.TempDir(), "sentinel.conf")
		must(t, os.WriteFile(config, []byte("sentinel monitor shop "+strings.Replace(daemon.Redis(t), ":", " ", 1)+" 1\n"), 0o600))
		proxy := start(t, faultproxy.Config{Upstream: "redis://" + daemon.Redis(t, config, "--sentinel")})
		client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: "shop", SentinelAddrs: []string{proxy.Addr()}})
		defer client.Close()
		must(t, client.Incr(patient(t), "n").Err())
		wantReport(t, proxy, "Sentinel told the client")
	})
}

func TestRedisScopeCoversTheExecOfItsCommands(t *testing.T) {
	t.Parallel()
	proxy := start(t, faultproxy.Config{Upstream: "redis://" + daemon.Redis(t), Scope: &faultproxy.Match{Key: "ours:*"}})
	client, ctx := redisSession(t, proxy.URL(), 3), patient(t)
	for _, key := range []string{"theirs:1", "ours:1", "theirs:2"} {
		_, err := client.TxPipelined(ctx, func(p redis.Pipeliner) error { return p.Incr(ctx, key).Err() })
		must(t, err)
	}
	var got []string
	for _, call := range proxy.Calls() {
		got = append(got, fmt.Sprint(call.Statement.Shape, " ", call.Statement.Transaction))
	}
	if want := []string{"INCR ours:? 2", "EXEC 2"}; !slices.Equal(got, want) {
		t.Errorf("recorded %q, want %q", got, want)
	}
}

func TestRedisOverTLS(t *testing.T) {
	t.Parallel()
	// One proxy gives the server TLS, so that the other meets it on both sides.
	server := start(t, faultproxy.Config{Upstream: "tcp://" + daemon.Redis(t), TLS: &faultproxy.TLS{}})
	proxy := start(t, faultproxy.Config{Upstream: "rediss://" + server.Addr(), Authority: server.Authority()})
	options, err := redis.ParseURL(proxy.URL())
	must(t, err)
	options.TLSConfig.RootCAs = server.Authority().Pool()
	client := redis.NewClient(options)
	defer client.Close()
	inject(t, proxy, faultproxy.Fault{Error: &faultproxy.Reply{Name: "oom"}})
	if err := client.Incr(patient(t), "n").Err(); !redis.HasErrorPrefix(err, "OOM") {
		t.Errorf("got %v, want OOM", err)
	}
}
