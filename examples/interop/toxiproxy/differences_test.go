package toxiproxy

import (
	"errors"
	"io"
	"net"
	"os/exec"
	"syscall"
	"testing"
	"time"

	client "github.com/Shopify/toxiproxy/v2/client"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

func TestWhereChaosDiffers(t *testing.T) {
	t.Parallel()
	api := serve(t, standIn(t))

	t.Run("the reply follows a half-close", func(t *testing.T) {
		conn := dial(t, create(t, api, upstream(t, func(conn net.Conn) {
			request, _ := io.ReadAll(conn)
			_, _ = conn.Write(request)
		})).Listen)
		_, err := io.WriteString(conn, "late")
		must(t, errors.Join(err, conn.(*net.TCPConn).CloseWrite(), conn.SetDeadline(time.Now().Add(time.Minute))))
		if reply, err := io.ReadAll(conn); string(reply) != "late" {
			t.Errorf("got %q and %v, want the reply", reply, err)
		}
	})

	t.Run("reset_peer resets a connection that was open", func(t *testing.T) {
		proxy := create(t, api, upstream(t, echo))
		conn := dial(t, proxy.Listen)
		must(t, ping(conn))
		add(t, proxy, "reset_peer", "", nil)
		if err := ping(conn); !errors.Is(err, syscall.ECONNRESET) {
			t.Errorf("got %v, want a reset", err)
		}
	})

	t.Run("an updated limit_data counts from zero", func(t *testing.T) {
		proxy := create(t, api, upstream(t, echo))
		name, conn := add(t, proxy, "limit_data", "", attributes{"bytes": 50}), dial(t, proxy.Listen)
		must(t, ping(conn))
		_, err := proxy.UpdateToxic(name, 1, attributes{"bytes": 30})
		must(t, err)
		if n, err := exchange(conn, 100, time.Minute); n != 30 {
			t.Errorf("got %d bytes and %v, want 30", n, err)
		}
	})

	t.Run("an updated timeout closes its connections", func(t *testing.T) {
		proxy := create(t, api, upstream(t, echo))
		conn := dial(t, proxy.Listen)
		must(t, ping(conn))
		_, err := proxy.UpdateToxic(add(t, proxy, "timeout", "", nil), 1, attributes{"timeout": 3_600_000})
		must(t, err)
		wantClosed(t, conn)
	})
}

func TestGoClientSendsTheTokenInItsURL(t *testing.T) {
	t.Parallel()
	addr, port := porttest.Reserve(t)
	cmd := exec.Command(standIn(t), "-port", port)
	cmd.Env = []string{"CHAOS_TOKEN=a-token-for-the-suite"}
	daemon.Start(t, cmd).AwaitPort(addr)
	must(t, client.NewClient("http://chaos:a-token-for-the-suite@"+addr).ResetState())
	if refusal, ok := errors.AsType[*client.ApiError](client.NewClient(addr).ResetState()); !ok || refusal.Status != 401 {
		t.Errorf("without the token got %v, want 401", refusal)
	}
}
