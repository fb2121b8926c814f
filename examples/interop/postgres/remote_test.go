package main

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// testRemote drives a `chaos proxy` by hand, and then from a scenario.
func testRemote(t *testing.T, addr string) {
	t.Parallel()
	const password = "hunter-5c1e"
	_, err := connect(t, "postgres://app@"+addr+"/postgres").Exec(t.Context(), "CREATE DATABASE remote")
	must(t, err)
	db := connect(t, "postgres://app@"+addr+"/remote")
	_, err = db.Exec(t.Context(), "CREATE USER staging SUPERUSER PASSWORD '"+password+"'")
	must(t, err)
	must(t, exec.Command("psql", db.Config().ConnString(), "-v", "unique_key=false", "-f", "schema.sql").Run())

	listen, _ := porttest.Reserve(t)
	control, _ := porttest.Reserve(t)
	urlAt := func(addr string) string { return "postgres://staging:" + password + "@" + addr + "/remote" }
	chaos := e2e.Build(t, "cmd/chaos")
	proxy := daemon.Start(t, exec.Command(chaos, "proxy", "--proxy", "db="+listen+"="+urlAt(addr), "--control", control))
	proxy.AwaitPort(control)
	fault := func(args ...string) string {
		output, err := exec.Command(chaos, append([]string{"fault", "--control", control}, args...)...).CombinedOutput()
		if err != nil {
			t.Fatalf("chaos fault %v: %v\n%s", args, err, output)
		}
		return string(output)
	}

	fault("add", "db", "--error", "deadlock", "--query", "update stock*")
	_, err = connect(t, urlAt(listen)).Exec(t.Context(), "UPDATE stock SET items = 0")
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != deadlock {
		t.Errorf("got %v, want a deadlock", err)
	}
	listed := fault("list", "--json")
	fault("clear")

	report := e2e.Run(t, e2e.Case{
		File: "testdata/remote.yaml", Vars: vars{"control": "http://" + control, "database": urlAt(addr)},
		Want: verdicts{"no_duplicate_writes": e2e.Fail},
	})
	if rows := rowsByRequest(t, db); !slices.ContainsFunc(slices.Collect(maps.Values(rows)), func(n int) bool { return n > 1 }) {
		t.Error("no order was written twice")
	}
	history, err := os.ReadFile(report.History)
	must(t, err)
	for what, text := range map[string]string{"the proxy": proxy.Output(), "fault list": listed, "the run": report.Output, "the history": string(history)} {
		if strings.Contains(text, password) {
			t.Errorf("%s shows the password", what)
		}
	}
}
