package peers

import (
	"bytes"
	"context"
	"errors"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/faultproxy"
)

func postgresURL(addr string) string { return "postgres://app@" + addr + "/postgres?sslmode=disable" }

func connectPostgres(t *testing.T, addr string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(patient(t), postgresURL(addr))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

func TestPostgresOverRawTCP(t *testing.T) {
	t.Parallel()
	addr := daemon.Postgres(t)
	direct := connectPostgres(t, addr)
	proxy := start(t, faultproxy.Config{Upstream: "tcp://" + addr})

	t.Run("COPY and large rows survive changing faults", func(t *testing.T) {
		conn, blob := connectPostgres(t, proxy.Addr()), noise(100_000)
		churn(t, proxy)
		_, err := conn.Exec(patient(t), "create table blobs (data bytea)")
		must(t, err)
		_, err = conn.CopyFrom(patient(t), pgx.Identifier{"blobs"}, []string{"data"},
			pgx.CopyFromSlice(40, func(int) ([]any, error) { return []any{blob}, nil }))
		must(t, err)
		rows, _ := conn.Query(patient(t), "select data from blobs")
		got, err := pgx.CollectRows(rows, pgx.RowTo[[]byte])
		must(t, err)
		if !bytes.Equal(bytes.Join(got, nil), bytes.Repeat(blob, 40)) {
			t.Errorf("the %d rows read back differ from the 40 written", len(got))
		}
	})

	t.Run("hang stalls an open connection", func(t *testing.T) {
		conn := connectPostgres(t, proxy.Addr())
		inject(t, proxy, faultproxy.Fault{Hang: true})
		if err := conn.Ping(within(t, brief)); !pgconn.Timeout(err) {
			t.Errorf("got %v, want a timeout", err)
		}
	})

	t.Run("a reset at the response loses the answer but not the commit", func(t *testing.T) {
		conn := connectPostgres(t, proxy.Addr())
		inject(t, proxy, faultproxy.Fault{Drop: faultproxy.Reset, At: faultproxy.AtResponse})
		if _, err := conn.Exec(patient(t), "create table committed ()"); err == nil || pgconn.Timeout(err) {
			t.Errorf("got %v, want the connection cut", err)
		}
		_, err := direct.Exec(patient(t), "select from committed")
		must(t, err)
	})

	t.Run("refuse cuts and refuses, until it is lifted", func(t *testing.T) {
		conn := connectPostgres(t, proxy.Addr())
		inject(t, proxy, faultproxy.Fault{Refuse: true})
		if _, err := pgx.Connect(patient(t), postgresURL(proxy.Addr())); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("got %v, want a refusal", err)
		}
		if err := conn.Ping(patient(t)); err == nil || pgconn.Timeout(err) {
			t.Errorf("got %v, want the open connection cut", err)
		}
		must(t, proxy.SetFaults())
		must(t, connectPostgres(t, proxy.Addr()).Ping(patient(t)))
	})

	t.Run("the server's last words arrive before its close", func(t *testing.T) {
		conn := connectPostgres(t, proxy.Addr())
		_, err := direct.Exec(patient(t), "select pg_terminate_backend($1)", conn.PgConn().PID())
		must(t, err)
		_, err = conn.WaitForNotification(patient(t))
		if fatal, ok := errors.AsType[*pgconn.PgError](err); !ok || fatal.Code != "57P01" {
			t.Errorf("got %v, want admin_shutdown", err)
		}
	})
}
