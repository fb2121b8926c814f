//go:build linux

package main

import (
	"regexp"
	"strings"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

const (
	mariadbScript = `cd "$1"
mariadb-install-db --no-defaults --datadir="$1/db" --auth-root-authentication-method=normal --skip-name-resolve
exec mariadbd --no-defaults --datadir="$1/db" --socket="$1/socket" --bind-address=127.0.0.1 --port="$2" --skip-name-resolve`
	sysbench = "sysbench oltp_point_select --mysql-host=127.0.0.1 --mysql-user=root --mysql-db=test"
)

var mariadb = harness.Program{Name: "MariaDB", Command: func(p *harness.Process) ([]string, string) {
	return unprivileged("sh", "-e", p.Config, p.Dir, p.Port()), mariadbScript
}}

// mysqlMeasure takes sysbench's word for whether to prepare statements.
func mysqlMeasure(name, prepare string) harness.Measure {
	load := harness.Load{
		Command: func(b *harness.Bench, p *harness.Process) []string {
			return append(strings.Fields(sysbench), "--mysql-port="+p.Port(), "--db-ps-mode="+prepare, "--threads=16", "--time="+b.Seconds(), "run")
		},
		Count:   regexp.MustCompile(`queries:\s+(\d+)`),
		Rate:    regexp.MustCompile(`queries:\s+\d+\s+\(([\d.]+)`),
		Failure: regexp.MustCompile(`FATAL|(errors|reconnects):\s+[1-9]`),
	}
	return harness.Measure{
		Upstream: filled(mariadb, sysbench+` --mysql-port="$1" prepare`), Take: load.Take, Rows: harness.Rows(name, "query", "queries"),
		Ours: harness.Faultproxy("faultproxy", "mysql", nil), Peers: []harness.Program{rawTCP},
	}
}
