package main

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
)

type (
	vars     = map[string]string
	verdicts = map[string]e2e.Verdict
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestScenarios(t *testing.T) {
	e2e.Precompile(t, "examples/interop/postgres")
	addr := daemon.Postgres(t)

	t.Run("survives an outage", func(t *testing.T) {
		t.Parallel()
		e2e.Run(t, e2e.Case{File: "scenario.yaml"})
	})
	t.Run("a remote proxy", func(t *testing.T) { testRemote(t, addr) })
	t.Run("hangs in an outage", func(t *testing.T) {
		t.Parallel()
		runOn(t, addr, e2e.Case{File: "scenario.yaml", Vars: vars{"timeout": "1h"}, Want: verdicts{
			"frozen/responses": e2e.Fail, "frozen/fallback_renders": e2e.Fail,
		}})
	})

	for name, c := range map[string]struct {
		e2e.Case
		extraRows      int
		refusesSome    bool
		mayWriteUntold bool // a time limit can end the wait for a COMMIT that goes through
	}{
		"lost commit": {Case: e2e.Case{File: "lost-commit.yaml"}},
		"lost commit without a key": {
			Case:      e2e.Case{File: "lost-commit.yaml", Vars: vars{"unique_key": "false"}, Want: verdicts{"no_duplicate_writes": e2e.Fail}},
			extraRows: 3,
		},
		"conflict": {Case: e2e.Case{File: "conflict.yaml"}},
		"conflict without retries": {
			Case: e2e.Case{
				File: "conflict.yaml", Vars: vars{"retry_conflicts": "false"},
				Want: verdicts{"conflicts/responses": e2e.Fail, "retries": e2e.Fail},
			},
			refusesSome: true,
		},
		"both timeouts": {Case: e2e.Case{File: "timeouts.yaml"}, refusesSome: true, mayWriteUntold: true},
		"socket timeout alone": {
			Case: e2e.Case{File: "timeouts.yaml", Vars: vars{"statement_timeout": "0s"}}, refusesSome: true, mayWriteUntold: true,
		},
		"statement timeout alone": {
			Case:        e2e.Case{File: "timeouts.yaml", Vars: vars{"timeout": "1h"}, Want: verdicts{"dead network/timeout_fires": e2e.Fail}},
			refusesSome: true,
		},
		"failover": {Case: e2e.Case{File: "failover.yaml"}},
		"failover that the pool ignores": {
			Case: e2e.Case{
				File: "failover.yaml", Vars: vars{"leave_read_only": "false"},
				Want: verdicts{"fails_over": e2e.Fail, "demoted/responses": e2e.Fail},
			},
			refusesSome: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			report, db := runOn(t, addr, c.Case)
			h, err := e2e.ReadHistory(report.History)
			must(t, err)
			rows := rowsByRequest(t, db)
			extra, refused, untold := 0, 0, 0
			for _, request := range h.Requests {
				extra += max(0, rows[request.ID]-1)
				switch request.Response.Status {
				case http.StatusOK:
					if rows[request.ID] == 0 {
						t.Errorf("order %d was confirmed, and has no row", request.ID)
					}
				case http.StatusServiceUnavailable:
					refused++
					untold += rows[request.ID]
				}
			}
			if extra != c.extraRows {
				t.Errorf("the table has %d rows too many, want %d", extra, c.extraRows)
			}
			if (refused > 0) != c.refusesSome || untold > 0 && (!c.mayWriteUntold || untold > refused/4) {
				t.Errorf("%d orders were refused, and %d of them have a row", refused, untold)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// runOn gives the scenario a database on the test's server in place of its own, which would be gone after the run.
func runOn(t *testing.T, addr string, c e2e.Case) (e2e.Report, *pgx.Conn) {
	t.Helper()
	name := strings.ReplaceAll(filepath.Base(t.Name()), " ", "_")
	_, err := connect(t, "postgres://app@"+addr+"/postgres").Exec(t.Context(), "CREATE DATABASE "+name)
	must(t, err)
	url := "postgres://app@" + addr + "/" + name

	example, err := filepath.Abs(c.File)
	must(t, err)
	c.File = filepath.Join(t.TempDir(), c.File)
	must(t, os.WriteFile(c.File, fmt.Appendf(nil, "extends: %q\nservices: {postgres: {command: [sleep, 1h]}}\n", example), 0o600))
	own := c.Vars
	c.Vars = vars{"database": url, "database_name": name}
	maps.Copy(c.Vars, own)
	return e2e.Run(t, c), connect(t, url)
}

// rowsByRequest counts the orders. An id ends in the number of its request.
func rowsByRequest(t *testing.T, db *pgx.Conn) map[int]int {
	t.Helper()
	found, _ := db.Query(t.Context(), "SELECT right(id, 12) FROM orders") // its error comes with the rows
	numbers, err := pgx.CollectRows(found, pgx.RowTo[string])
	must(t, err)
	rows := map[int]int{}
	for _, digits := range numbers {
		number, err := strconv.ParseInt(digits, 16, 32)
		must(t, err)
		rows[int(number)]++
	}
	var sold int
	must(t, db.QueryRow(t.Context(), "SELECT 1000 - items FROM stock").Scan(&sold))
	if sold != len(numbers) || sold == 0 {
		t.Errorf("%d items left the stock for %d orders", sold, len(numbers))
	}
	return rows
}
