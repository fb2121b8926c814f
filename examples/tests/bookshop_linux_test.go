package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// The audit is cut down to the timeout on payments, to keep the test short.
func TestBookshopFromOneCommandToAGate(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "gunicorn")
	if exec.Command("/usr/bin/python3", "-c", "import flask, psycopg2, redis, requests").Run() != nil {
		e2e.Missing(t, "Python lacks flask, psycopg2, redis or requests")
	}
	_, port := porttest.Reserve(t)
	env := append(os.Environ(), "PORT="+port, "PASSWORD=open-sesame",
		"DATABASE_URL=postgres://app@"+daemon.Postgres(t)+"/postgres", "REDIS_URL=redis://"+daemon.Redis(t))
	chaos := func(wantExit int, paymentTimeout string, args ...string) string {
		t.Helper()
		cmd := exec.Command(e2e.Build(t, "cmd/chaos"), args...)
		cmd.Dir, cmd.Env = filepath.Join(e2e.Root(), "examples", "bookshop"), append(env, "PAYMENT_TIMEOUT="+paymentTimeout)
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != wantExit {
			t.Fatalf("chaos %s: %v, want exit status %d\n%s", args[0], err, wantExit, output)
		}
		return string(output)
	}

	gates := t.TempDir()
	report := chaos(0, "0.5", "audit", "--har", "buy.har", "--stub", "api.pay.test", "--stub", "api.mail.test", "--write", gates, "--only", "api.pay.test",
		"--skip", "breaker,attempts,throttling,not_found,resets,refusals,duplicate_writes,latency,body,connect,dead_connections,concurrency,dns",
		"--", "./start")
	for _, want := range []string{"postgres://localhost", "redis://localhost", "api.pay.test, called by buy.post-checkout"} {
		if !strings.Contains(report, want) {
			t.Errorf("%q is not in:\n%s", want, report)
		}
	}
	if failed := chaos(1, "30", "run", gates); !strings.Contains(failed, "timeout_fires") {
		t.Errorf("the gate failed for another reason:\n%s", failed)
	}
}
