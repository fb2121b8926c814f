//go:build linux

package main

import (
	"fmt"
	"net"
	"regexp"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

const (
	// Debian and Ubuntu keep the server off PATH.
	postgresScript = `for bin in /usr/lib/postgresql/*/bin; do PATH=$bin:$PATH; done
cd "$1"
initdb --pgdata=db --username=app --auth=trust --no-locale --no-sync
exec postgres -D db -h 127.0.0.1 -p "$2" -k '' -c fsync=off`
	pgbenchTables = `for try in $(seq 100); do pg_isready -q -h 127.0.0.1 -p "$1" && break; sleep 0.1; done
pgbench --initialize -h 127.0.0.1 -p "$1" -U app postgres`
	// Pooling by session is PgBouncer's default, and gives each caller a connection of its own, as faultproxy does.
	pgbouncerConfig = `[databases]
postgres = host=%s port=%s user=app
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
`
)

var postgres = harness.Program{Name: "PostgreSQL", Command: func(p *harness.Process) ([]string, string) {
	return unprivileged("sh", "-e", p.Config, p.Dir, p.Port()), postgresScript
}}

var pgbouncer = harness.Program{Name: "PgBouncer", Command: func(p *harness.Process) ([]string, string) {
	host, port, _ := net.SplitHostPort(p.Upstream)
	return unprivileged("pgbouncer", p.Config), fmt.Sprintf(pgbouncerConfig, host, port, p.Port())
}}

func postgresMeasure(name, protocol string) harness.Measure {
	pgbench := harness.Load{
		Command: func(b *harness.Bench, p *harness.Process) []string {
			return []string{"pgbench", "-S", "-n", "-c16", "-M", protocol, "-T", b.Seconds(), "-h", "127.0.0.1", "-p", p.Port(), "-U", "app", "postgres"}
		},
		Count:   regexp.MustCompile(`actually processed: (\d+)`),
		Rate:    regexp.MustCompile(`tps = ([\d.]+)`),
		Failure: regexp.MustCompile(`error|failed transactions: [1-9]`),
	}
	return harness.Measure{
		Upstream: filled(postgres, pgbenchTables), Take: pgbench.Take, Rows: harness.Rows(name, "query", "queries"),
		Ours: harness.Faultproxy("faultproxy", "postgres", nil), Peers: []harness.Program{pgbouncer, rawTCP},
	}
}
