package drivers

import (
	"bytes"
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/chaos/chaos/faultproxy"
)

var queryModes = []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"}

const insert = "INSERT INTO orders (note) VALUES ($1)"

func (s postgres) countOrders(t *testing.T) int {
	return value[int](t, s.admin, "SELECT count(*) FROM orders")
}

// through gives a connection by way of a new proxy, and an empty table of orders.
func (s postgres) through(t *testing.T, options string, faults ...faultproxy.Fault) (*pgx.Conn, *faultproxy.Proxy) {
	t.Helper()
	run(t, s.admin, "DELETE FROM orders")
	proxy := startProxy(t, s.url(options), faults...)
	return connectPgx(t, proxy.URL()), proxy
}

func lastCall(proxy *faultproxy.Proxy) faultproxy.Call {
	calls := proxy.Calls()
	return calls[len(calls)-1]
}

func (s postgres) testPgx(t *testing.T) {
	for _, mode := range queryModes {
		options := plain + "&default_query_exec_mode=" + mode
		t.Run("a pipeline in mode "+mode, func(t *testing.T) { s.testPipeline(t, options) })
		t.Run("a lost commit in mode "+mode, func(t *testing.T) { s.testLostCommit(t, options) })
	}
	t.Run("messages pass without waiting for their Sync", s.testPauses)
	t.Run("COPY", s.testCopy)
	t.Run("LISTEN", s.testListen)
	t.Run("a cancel request reaches the server", s.testCancel)
	t.Run("verified TLS", s.testVerifiedTLS)
	t.Run("scope", s.testScope)
	t.Run("a hang outlasts statement_timeout", s.testHang)
}

func (s postgres) testPipeline(t *testing.T, options string) {
	length := 1000
	if strings.HasSuffix(options, "simple_protocol") {
		length = 100 // they are sent as one text, of which a match sees the start
	}
	conn, proxy := s.through(t, options)
	send := func(last string) error {
		var batch pgx.Batch
		for i := range length {
			batch.Queue(insert, fmt.Sprint(private, i))
		}
		batch.Queue(last)
		return conn.SendBatch(patient(t), &batch).Close()
	}
	must(t, send(contested))
	if err := send("SELECT 1/0"); sqlState(err) != "22012" {
		t.Errorf("got %v, want a division by zero", err)
	}
	must(t, proxy.SetFaults(named("deadlock", contested)))
	if err := send(contested); sqlState(err) != "40P01" {
		t.Errorf("got %v, want a deadlock at the end of the pipeline", err)
	}
	if rows := value[int](t, conn, "SELECT count(*) FROM orders"); rows != length {
		t.Errorf("%d rows, want those of the one pipeline that succeeded", rows)
	}
	requireRead(t, proxy, "INSERT INTO orders")
}

func (s postgres) testLostCommit(t *testing.T, options string) {
	conn, proxy := s.through(t, options, faultproxy.Fault{
		Drop: faultproxy.Reset, At: faultproxy.AtResponse, Match: &faultproxy.Match{Query: "commit", Transaction: "insert into orders*?*"},
	})
	run(t, conn, "BEGIN", contested, "COMMIT", "BEGIN")
	_, err := conn.Exec(patient(t), insert, private)
	must(t, err)
	if _, err := conn.Exec(patient(t), "COMMIT"); err == nil || sqlState(err) != "" {
		t.Errorf("got %v, want a broken connection", err)
	}
	eventually(t, "the call has ended", func() bool { return lastCall(proxy).Outcome != "" })
	if call := lastCall(proxy); s.countOrders(t) != 1 || call.Effect != "applied" || call.Outcome != faultproxy.Dropped {
		t.Errorf("%d rows after %+v", s.countOrders(t), call)
	}
}

func (s postgres) testPauses(t *testing.T) {
	conn, proxy := s.through(t, plain, named("deadlock", contested))
	frontend := conn.PgConn().Frontend()
	frontend.SendParse(&pgproto3.Parse{Query: contested})
	must(t, frontend.Flush())
	eventually(t, "the server has the statement", func() bool {
		return value[string](t, s.admin, fmt.Sprint("SELECT query FROM pg_stat_activity WHERE pid = ", conn.PgConn().PID())) == contested
	})
	frontend.SendBind(&pgproto3.Bind{})
	must(t, frontend.Flush())
	eventually(t, "the fault has picked it", func() bool { return len(lastCall(proxy).Hits) > 0 })
	frontend.SendExecute(&pgproto3.Execute{})
	frontend.SendSync(&pgproto3.Sync{})
	must(t, frontend.Flush())
	var replies []string
	for range 4 {
		reply, err := conn.PgConn().ReceiveMessage(patient(t))
		must(t, err)
		replies = append(replies, fmt.Sprintf("%T", reply))
	}
	if call := lastCall(proxy); replies[2] != "*pgproto3.ErrorResponse" || call.ErrorCode != "40P01" {
		t.Errorf("got %v for %+v, want a deadlock at the Execute", replies, call)
	}
	run(t, conn, outcome)
}

func (s postgres) testCopy(t *testing.T) {
	conn, proxy := s.through(t, plain)
	data := strings.Repeat(strings.Repeat(private, 20_000)+"\n", 20)
	copyIn := func(text string) error {
		_, err := conn.PgConn().CopyFrom(patient(t), strings.NewReader(text), "COPY orders FROM STDIN")
		return err
	}
	must(t, copyIn(data))
	if err := copyIn("two\tcolumns\n" + data); sqlState(err) != "22P04" {
		t.Errorf("got %v, want the server's complaint about the data", err)
	}
	must(t, proxy.SetFaults(named("read_only", "")))
	if err := copyIn(data); sqlState(err) != "25006" {
		t.Errorf("got %v, want a read-only server", err)
	}
	var out bytes.Buffer
	_, err := conn.PgConn().CopyTo(patient(t), &out, "COPY orders TO STDOUT")
	must(t, err)
	if out.String() != data {
		t.Errorf("%d bytes came out, and differ from the %d that went in", out.Len(), len(data))
	}
	requireRead(t, proxy, "COPY orders FROM STDIN")
}

func (s postgres) testListen(t *testing.T) {
	conn, proxy := s.through(t, plain)
	run(t, conn, "LISTEN news")
	run(t, s.admin, "NOTIFY news, '"+private+"'")
	news, err := conn.WaitForNotification(patient(t))
	must(t, err)
	if news.Payload != private {
		t.Errorf("got %+v", news)
	}
	requireRead(t, proxy, "LISTEN news")
}

func (s postgres) testCancel(t *testing.T) {
	for _, options := range []string{plain, "sslmode=require"} {
		conn, proxy := s.through(t, options)
		run(t, s.admin, "SELECT pg_advisory_lock(1)")
		result := make(chan error)
		go func() {
			_, err := conn.Exec(patient(t), "SELECT pg_advisory_lock(1)")
			result <- err
		}()
		s.awaitLockWait(t)
		must(t, conn.PgConn().CancelRequest(patient(t)))
		if err := <-result; sqlState(err) != "57014" {
			t.Errorf("%s: got %v, want the query cancelled", options, err)
		}
		if call := lastCall(proxy); call.Outcome != faultproxy.HungUp {
			t.Errorf("%s: the call does not count as given up: %+v", options, call)
		}
		run(t, s.admin, "SELECT pg_advisory_unlock_all()")
	}
}

func (s postgres) testVerifiedTLS(t *testing.T) {
	connect := func(proxy *faultproxy.Proxy, password string) (*pgx.Conn, error) {
		config, err := pgx.ParseConfig(proxy.URL())
		must(t, err)
		config.Password, config.TLSConfig = password, &tls.Config{RootCAs: proxy.Authority().Pool(), ServerName: "localhost"}
		return pgx.ConnectConfig(patient(t), config)
	}
	proxy := startProxy(t, s.url("sslmode=require"))
	conn, err := connect(proxy, private)
	must(t, err)
	defer conn.Close(patient(t))
	if !value[bool](t, conn, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()") {
		t.Error("the proxy reached the server in plain text")
	}
	if _, err := connect(proxy, "wrong"); sqlState(err) != "28P01" {
		t.Errorf("got %v, want the server to refuse the password", err)
	}

	strict := startProxy(t, s.url("sslmode=verify-full"))
	if _, err := connect(strict, private); err == nil {
		t.Fatal("the proxy trusted a self-signed certificate")
	}
	eventually(t, "the call names the cause", func() bool { return strings.Contains(lastCall(strict).Cause, "certificate") })
}

func (s postgres) testScope(t *testing.T) {
	proxy := startConfigured(t, faultproxy.Config{Upstream: s.url(plain), Scope: &faultproxy.Match{Query: "*stock*"}}, named("deadlock", ""))
	conn := connectPgx(t, proxy.URL())
	run(t, conn, "DELETE FROM orders")
	if _, err := conn.Exec(patient(t), contested); sqlState(err) != "40P01" {
		t.Errorf("got %v, want a deadlock", err)
	}
	if calls := proxy.Calls(); len(calls) != 1 || calls[0].Statement.Command != "UPDATE" {
		t.Errorf("got %+v, want only the call in scope", calls)
	}
	must(t, proxy.SetFaults())
	run(t, conn, "BEGIN", "DELETE FROM orders", "COMMIT", "BEGIN", contested, "COMMIT", "DELETE FROM orders")
	if calls := proxy.Calls(); len(calls) != 3 || calls[2].Statement.Command != "COMMIT" {
		t.Errorf("got %+v, want the COMMIT of the transaction in scope too", calls)
	}
}

func (s postgres) testHang(t *testing.T) {
	conn, proxy := s.through(t, plain)
	run(t, conn, "SET statement_timeout = 500")
	must(t, proxy.SetFaults(faultproxy.Fault{Hang: true}))
	result := make(chan error)
	go func() {
		_, err := conn.Exec(patient(t), "INSERT INTO orders VALUES ('late')")
		result <- err
	}()
	eventually(t, "the call has been held past its timeout", func() bool {
		return slices.ContainsFunc(lastCall(proxy).Holds, func(h faultproxy.Hold) bool { return time.Since(h.Start) > 600*time.Millisecond })
	})
	if s.countOrders(t) != 0 {
		t.Error("the server heard a held statement")
	}
	must(t, proxy.SetFaults())
	must(t, <-result)
	if s.countOrders(t) != 1 {
		t.Error("the statement did not go on")
	}
}
