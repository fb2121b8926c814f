package peers

import (
	"errors"
	"os"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/faultproxy"
)

func TestRedisConnectionStaysSilent(t *testing.T) {
	t.Parallel()
	addr := daemon.Redis(t)
	for _, scheme := range []string{"redis://", "tcp://"} {
		proxy := start(t, faultproxy.Config{Upstream: scheme + addr})
		old := connectRedis(t, proxy.Addr())
		must(t, proxy.SetFaults(faultproxy.Fault{Drop: faultproxy.Silent}))
		fresh := connectRedis(t, proxy.Addr())
		must(t, proxy.SetFaults())
		if err := old.Incr(within(t, brief), "lost").Err(); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("%s: got %v, want a timeout", scheme, err)
		}
		if written := fresh.Exists(patient(t), "lost").Val(); written != 0 {
			t.Errorf("%s: a command on a silent connection reached the server", scheme)
		}
		must(t, old.Ping(patient(t)).Err()) // the client has replaced its connection
	}
}
