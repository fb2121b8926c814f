//go:build linux

// Command database measures what it costs to read and record every statement, beside faultproxy as a raw TCP proxy
// and beside PgBouncer, and prints a Markdown table. It needs Linux, PostgreSQL with pgbench, pgbouncer, MariaDB,
// sysbench, and Redis with redis-benchmark.
package main

import (
	"fmt"
	"os"
	"os/exec"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

var rawTCP = harness.Faultproxy("raw TCP", "tcp", nil)

func main() {
	harness.Main(func(*harness.Bench) ([]harness.Measure, error) {
		return []harness.Measure{
			postgresMeasure("PostgreSQL", "simple"),
			postgresMeasure("PostgreSQL prepared", "prepared"),
			mysqlMeasure("MySQL", "disable"),
			mysqlMeasure("MySQL prepared", "auto"),
			redisMeasure("Redis", 1),
			redisMeasure("Redis in pipelines of 16", 16),
		}, nil
	})
}

// unprivileged runs a command as nobody if we are root, which the servers refuse to be.
func unprivileged(args ...string) []string {
	if os.Geteuid() != 0 {
		return args
	}
	return append([]string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"}, args...)
}

// filled starts a server, and runs a shell command that gives it its tables once it takes logins. $1 is the port.
func filled(server harness.Program, script string) func(*harness.Bench) (*harness.Process, error) {
	return func(b *harness.Bench) (*harness.Process, error) {
		p, err := server.AsUpstream(b)
		if err != nil {
			return nil, err
		}
		output, err := exec.CommandContext(b.Context, "sh", "-ec", script, "sh", p.Port()).CombinedOutput()
		if err != nil {
			p.Stop()
			return nil, fmt.Errorf("filling %s: %w\n%s", server.Name, err, output)
		}
		return p, nil
	}
}
