package drivers

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

func output(t *testing.T, program string, args ...string) (string, error) {
	t.Helper()
	e2e.Require(t, program)
	text, err := exec.CommandContext(patient(t), program, args...).CombinedOutput()
	return string(text), err
}

func mustOutput(t *testing.T, program string, args ...string) string {
	t.Helper()
	text, err := output(t, program, args...)
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, text)
	}
	return text
}

func (s postgres) testPrograms(t *testing.T) {
	t.Run("pgbench", s.testPgbench)
	t.Run("PgBouncer", s.testPgBouncer)
	t.Run("channel binding", s.testChannelBinding)
}

func (s postgres) testPgbench(t *testing.T) {
	proxy := startProxy(t, s.url(plain))
	mustOutput(t, "pgbench", "--initialize", proxy.URL())
	const clients, each = 4, 25
	transactions := 0
	bench := func(args ...string) string {
		transactions += clients * each
		return mustOutput(t, "pgbench", append(args, "-n", fmt.Sprint("-c", clients), fmt.Sprint("-t", each), proxy.URL())...)
	}
	for _, protocol := range []string{"simple", "extended", "prepared"} {
		bench("-M", protocol)
	}
	// pgbench retries a transaction only after an error that it takes for a real conflict.
	for _, query := range []string{"UPDATE pgbench_branches*", "END"} {
		conflict := named("serialization_failure", query)
		conflict.First = 9
		must(t, proxy.SetFaults(conflict))
		if report := bench("-M", "prepared", "--max-tries=10"); !strings.Contains(report, "total number of retries: 9\n") {
			t.Errorf("want 9 retries at %s, got:\n%s", query, report)
		}
	}
	if rows := value[int](t, s.admin, "SELECT count(*) FROM pgbench_history"); rows != transactions {
		t.Errorf("%d transactions left %d rows", transactions, rows)
	}
	if !value[bool](t, s.admin, "SELECT sum(abalance) = (SELECT sum(delta) FROM pgbench_history) FROM pgbench_accounts") {
		t.Error("the accounts do not agree with their history")
	}
	requireRead(t, proxy, "UPDATE pgbench_tellers SET tbalance = tbalance + ? WHERE tid = ?")
}

const pgbouncerConfig = `[databases]
shop = host=%s port=%s user=shop password=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 1
`

// startPgBouncer has one connection to the server, so what a fault leaves behind on it would meet the next client.
func startPgBouncer(t *testing.T, upstream string) (url string) {
	t.Helper()
	e2e.Require(t, "pgbouncer")
	host, upstreamPort, _ := net.SplitHostPort(upstream)
	addr, port := porttest.Reserve(t)
	config := filepath.Join(t.TempDir(), "pgbouncer.ini")
	must(t, os.WriteFile(config, fmt.Appendf(nil, pgbouncerConfig, host, upstreamPort, private, port), 0o600))
	cmd := exec.Command("pgbouncer", config)
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--user=nobody")
	}
	daemon.Start(t, cmd).AwaitPort(addr)
	return "postgres://shop@" + addr + "/shop?sslmode=disable&default_query_exec_mode=exec"
}

func (s postgres) testPgBouncer(t *testing.T) {
	faults := []faultproxy.Fault{named("serialization_failure", "COMMIT"), slow(contested)}
	for name, chain := range map[string]func(*testing.T) string{
		"behind the proxy":   func(t *testing.T) string { return startProxy(t, startPgBouncer(t, s.addr), faults...).URL() },
		"ahead of the proxy": func(t *testing.T) string { return startPgBouncer(t, startProxy(t, s.url(plain), faults...).Addr()) },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, s.admin, "DELETE FROM orders")
			url := chain(t)
			first, second := connectPgx(t, url), connectPgx(t, url)
			run(t, first, "BEGIN", "INSERT INTO orders VALUES ('undone')")
			if err := first.QueryRow(patient(t), "COMMIT").Scan(); sqlState(err) != "40001" {
				t.Errorf("got %v, want a serialization failure", err)
			}
			run(t, second, "BEGIN", "SET LOCAL statement_timeout = 100")
			if _, err := second.Exec(patient(t), contested); sqlState(err) != "57014" {
				t.Errorf("got %v, want a timeout", err)
			}
			run(t, second, "ROLLBACK", "INSERT INTO orders VALUES ('kept')")
			if notes := value[string](t, first, "SELECT string_agg(note, ' ') FROM orders"); notes != "kept" {
				t.Errorf("the orders are %q", notes)
			}
		})
	}
}

func (s postgres) testChannelBinding(t *testing.T) {
	const insist = "&channel_binding=require"
	mustOutput(t, "psql", s.url("sslmode=require"+insist), "-c", "SELECT 1")
	if _, err := faultproxy.Start(faultproxy.Config{Upstream: s.url("sslmode=require" + insist)}); err == nil || !strings.Contains(err.Error(), "channel binding") {
		t.Errorf("got %v, want the URL refused", err)
	}
	proxy := startProxy(t, s.url("sslmode=require"))
	if text, err := output(t, "psql", proxy.URL()+insist, "-c", "SELECT 1"); err == nil {
		t.Fatalf("psql bound its login to the proxy: %s", text)
	}
	eventually(t, "the call names the cause", func() bool { return strings.Contains(lastCall(proxy).Cause, "channel binding") })
}
