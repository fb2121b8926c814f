package drivers

import (
	"context"
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/faultproxy"
)

// postgres is a server with a database shop, whose owner logs in with SCRAM.
type postgres struct {
	addr     string
	admin    *pgx.Conn
	consoles []*console
}

func (s postgres) url(options string) string {
	return "postgres://shop:" + private + "@" + s.addr + "/shop?" + options
}

const plain = "sslmode=disable"

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	t.Cleanup(cancel)
	return ctx
}

func connectPgx(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(patient(t), url)
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func run(t *testing.T, conn *pgx.Conn, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		_, err := conn.Exec(patient(t), statement)
		must(t, err)
	}
}

func value[T any](t *testing.T, conn *pgx.Conn, query string) (v T) {
	t.Helper()
	if err := conn.QueryRow(patient(t), query).Scan(&v); err != nil {
		t.Error(err)
	}
	return v
}

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}

func (s postgres) connectAdmin(t *testing.T) *pgx.Conn {
	return connectPgx(t, "postgres://app@"+s.addr+"/shop?"+plain)
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	if *withPgxSuite {
		t.Run("suite", testPgxSuite)
	}
	s := postgres{consoles: []*console{pgxConsole(), nodeConsole(t, "pg"), psycopgConsole(t), jdbcConsole(t, "postgresql")}}
	s.addr = daemon.Postgres(t, "-c", "max_connections=20", "-c", "deadlock_timeout=20ms")
	run(t, connectPgx(t, "postgres://app@"+s.addr+"/postgres"), "CREATE USER shop PASSWORD '"+private+"'", "CREATE DATABASE shop OWNER shop")
	s.admin = s.connectAdmin(t)
	run(t, s.admin, `SET ROLE shop; CREATE TABLE orders (note text); CREATE TABLE stock (id int PRIMARY KEY, count int);
		INSERT INTO stock VALUES (1, 0), (2, 0); CREATE SEQUENCE numbers; RESET ROLE`)

	t.Run("without a fault", s.testUnchanged)
	t.Run("pgx", s.testPgx)
	t.Run("programs", s.testPrograms)
	t.Run("bad input", s.testBadInput)
	t.Run("errors", s.testErrors) // it ends with a shutdown
}

func (s postgres) testUnchanged(t *testing.T) {
	for _, c := range s.consoles {
		for _, mode := range []string{"disable", "prefer", "require"} {
			if c.name == "pg" { // it verifies in every mode but these
				mode = map[string]string{"disable": "disable", "require": "no-verify"}[mode]
			}
			if mode != "" {
				t.Run(c.name+" "+mode, func(t *testing.T) {
					compareWithoutFault(t, c, s.url("sslmode="+mode), "INSERT INTO orders (note) VALUES (?)", everydaySQL)
				})
			}
		}
	}
}

const (
	uncontested = "UPDATE stock SET count = 7 WHERE id = 1"
	contested   = "UPDATE stock SET count = count + 1 WHERE id = 2"
	outcome     = "SELECT count FROM stock WHERE id = 1"
)

// failing is a transaction whose second write meets trouble. It then shows what is left of the session.
func failing(begin, how string) func(*console, func()) {
	return func(c *console, provoke func()) {
		c.query(begin, uncontested)
		provoke()
		c.do(how, contested)
		c.query(outcome, "COMMIT", outcome)
		c.do("renew")
		c.query(outcome)
	}
}

// inBackground runs a step that the session's next statement must meet.
func inBackground(t *testing.T, step func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		step()
	}()
	t.Cleanup(func() { <-done })
}

func (s postgres) awaitLockWait(t *testing.T) {
	eventually(t, "a statement waits for a lock", func() bool {
		return value[bool](t, s.admin, "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted")
	})
}

func (s postgres) testErrors(t *testing.T) {
	holdRow := func(t *testing.T) { run(t, s.connectAdmin(t), "BEGIN", contested) }
	reset := func(t *testing.T) { run(t, s.admin, "UPDATE stock SET count = 0") }
	for _, tr := range []trouble{{
		name: "serialization_failure", fault: named("serialization_failure", contested), shows: "40001",
		session: failing("BEGIN ISOLATION LEVEL REPEATABLE READ", "query"),
		provoke: func(t *testing.T) { run(t, s.admin, contested) },
	}, {
		name: "serialization_failure at the commit", fault: named("serialization_failure", "COMMIT"), shows: "40001",
		session: func(c *console, provoke func()) {
			c.query("BEGIN ISOLATION LEVEL SERIALIZABLE", "SELECT sum(count) FROM stock", uncontested)
			provoke()
			c.query("COMMIT", outcome)
		},
		provoke: func(t *testing.T) {
			run(t, s.admin, "BEGIN ISOLATION LEVEL SERIALIZABLE", "SELECT sum(count) FROM stock", contested, "COMMIT")
		},
	}, {
		name: "deadlock", fault: named("deadlock", contested), shows: "40P01",
		session: failing("BEGIN", "query"),
		provoke: func(t *testing.T) {
			rival := s.connectAdmin(t)
			run(t, rival, "SET deadlock_timeout = '1h'", "BEGIN", contested) // the one that notices is the victim
			inBackground(t, func() { value[int](t, rival, outcome+" FOR UPDATE") })
			s.awaitLockWait(t)
		},
	}, {
		name: "a savepoint contains it", fault: faultproxy.Fault{
			Error: &faultproxy.Reply{SQLState: "55P03", Message: "canceling statement due to lock timeout"},
			Match: &faultproxy.Match{Query: contested},
		}, shows: "55P03",
		session: func(c *console, provoke func()) {
			provoke()
			c.query("BEGIN", "SET LOCAL lock_timeout = 1", uncontested, "SAVEPOINT a", contested, "ROLLBACK TO a", "COMMIT", outcome)
		},
		provoke: holdRow,
	}, {
		name: "read_only", fault: named("read_only", ""), shows: "25006",
		session: func(c *console, _ func()) {
			c.query(outcome, contested, outcome+" FOR UPDATE", outcome+" FOR SHARE", "TRUNCATE orders", "CREATE TABLE more ()",
				"CREATE UNIQUE INDEX ON orders (note)", "SELECT 1 INTO more FROM stock", "SELECT nextval('numbers')", "SHOW transaction_read_only")
			c.query("BEGIN", "DELETE FROM orders", outcome, "COMMIT", outcome)
			c.do("query", "INSERT INTO orders (note) VALUES (?)", private)
		},
		before: func(t *testing.T) {
			run(t, s.admin, "ALTER USER shop SET default_transaction_read_only = on")
			t.Cleanup(func() { run(t, s.admin, "ALTER USER shop RESET ALL") })
		},
	}, {
		name: "statement_timeout", fault: slow(contested), shows: "statement timeout",
		session: func(c *console, provoke func()) {
			c.query("BEGIN", uncontested)
			provoke()
			c.query("SET LOCAL statement_timeout = 100", contested, outcome, "COMMIT", outcome)
		},
		provoke: holdRow,
	}, {
		name: "cancel", fault: slow(contested), shows: "user request", needsCancel: true,
		session: failing("BEGIN", "impatient"), provoke: holdRow,
	}, {
		name: "shutdown", fault: named("shutdown", contested), shows: "error",
		session: func(c *console, provoke func()) {
			c.query("BEGIN", uncontested)
			provoke()
			c.query(contested)
			c.send("query", outcome) // its error depends on whether the driver has seen the close yet
			c.query(outcome)
			c.do("renew")
			c.query(outcome)
		},
		provoke: func(t *testing.T) {
			holdRow(t)
			inBackground(t, func() {
				s.awaitLockWait(t)
				// A fast shutdown sends each session this same signal.
				value[bool](t, s.admin, "SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted")
			})
		},
	}, {
		name: "too_many_connections", fault: named("too_many_connections", ""), shows: "too many clients",
		before: func(t *testing.T) {
			eventually(t, "the earlier sessions have gone", func() bool {
				return value[int](t, s.admin, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'") == 2
			})
			for range 18 {
				s.connectAdmin(t)
			}
		},
	}, {
		name: "shutdown at the login", fault: named("shutdown", ""), shows: "is shutting down",
		before: func(t *testing.T) {
			server, err := os.FindProcess(value[int](t, s.admin, `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::int`))
			must(t, err)
			must(t, server.Signal(syscall.SIGTERM)) // it then waits for the open sessions
			eventually(t, "the server is stopping", func() bool {
				return strings.Contains(value[string](t, s.admin, "SELECT pg_read_file('postmaster.pid')"), "stopping")
			})
		},
	}} {
		tr.compare(t, s.url(plain), s.consoles, reset)
	}
}
