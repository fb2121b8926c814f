package drivers

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chaos/chaos/examples/internal/daemon"
)

var withPgxSuite = flag.Bool("pgx-suite", false, "also run pgx's own tests, directly and through the proxy, which takes minutes")

// withoutServer are those of pgx's tests that only read settings, or that connect to fixed ports or look up names.
const withoutServer = "^Test(ParseConfig|Connect(WithConnectionRefused|WithFallback|FailsWithResolveFailure|CustomLookup|SSLCertMode))"

func testPgxSuite(t *testing.T) {
	addr := daemon.Postgres(t)
	run(t, connectPgx(t, "postgres://app@"+addr+"/postgres"),
		"CREATE USER postgres", "CREATE USER pgx_scram SUPERUSER PASSWORD 'secret'", `CREATE USER " tricky, ' } "" \\ test user "`,
		"SET password_encryption = md5", "CREATE USER pgx_md5 SUPERUSER PASSWORD 'secret'")

	plainProxy, tlsProxy := startProxy(t, "postgres://"+addr+"?"+plain), startProxy(t, "postgres://"+addr+"?sslmode=require")
	direct := runPgxSuite(t, "direct", addr, addr)
	proxied := runPgxSuite(t, "proxied", plainProxy.Addr(), tlsProxy.Addr())
	totals := map[string]int{}
	for name, want := range direct {
		totals[want.verdict]++
		if got := proxied[name]; got.verdict != want.verdict {
			t.Errorf("%s: %s directly, and %q through the proxy\n%.1500s%.1500s", name, want.verdict, got.verdict, want.output, got.output)
		} else if want.verdict == "fail" {
			t.Logf("%s fails either way", name)
		}
	}
	t.Logf("directly: %v", totals)
	if totals["pass"] < 1000 || len(plainProxy.Calls()) == 0 || len(tlsProxy.Calls()) == 0 {
		t.Error("too little of the suite ran")
	}
}

type testResult struct{ verdict, output string }

func runPgxSuite(t *testing.T, database, plainAddr, tlsAddr string) map[string]testResult {
	t.Helper()
	url := func(user, addr, options string) string {
		return "postgres://" + user + ":secret@" + addr + "/" + database + "?" + options
	}
	run(t, connectPgx(t, "postgres://app@"+plainAddr+"/postgres?"+plain), "CREATE DATABASE "+database)
	run(t, connectPgx(t, url("app", plainAddr, plain)), "CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE DOMAIN uint64 AS numeric(20, 0)")

	cmd := exec.CommandContext(t.Context(), "go", "test", "-json", "-count=1", "-vet=off", "-p=1", "-timeout=30m", "-skip", withoutServer,
		".", "./pgconn", "./pgxpool", "./pgtype", "./stdlib")
	cmd.Dir = strings.TrimSpace(mustOutput(t, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/jackc/pgx/v5"))
	cmd.Env = append(os.Environ(),
		"PGX_TEST_DATABASE="+url("app", plainAddr, plain),
		"PGX_TEST_TCP_CONN_STRING="+url("pgx_md5", plainAddr, plain),
		"PGX_TEST_MD5_PASSWORD_CONN_STRING="+url("pgx_md5", plainAddr, plain),
		"PGX_TEST_SCRAM_PASSWORD_CONN_STRING="+url("pgx_scram", plainAddr, plain),
		"PGX_TEST_TLS_CONN_STRING="+url("pgx_scram", tlsAddr, "sslmode=require"))
	cmd.Stderr = os.Stderr
	events, _ := cmd.Output() // failures are among the results

	results := map[string]testResult{}
	for decoder := json.NewDecoder(bytes.NewReader(events)); decoder.More(); {
		var event struct{ Action, Package, Test, Output string }
		must(t, decoder.Decode(&event))
		name := event.Package + " " + event.Test
		result := results[name]
		result.output += event.Output
		if event.Action == "pass" || event.Action == "fail" || event.Action == "skip" {
			result.verdict = event.Action
		}
		results[name] = result
	}
	return results
}
