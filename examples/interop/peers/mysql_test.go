package peers

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/faultproxy"
)

// mysqlServer is MariaDB or MySQL, with a database shop and a user app.
type mysqlServer struct {
	addr    string
	mariaDB bool
	admin   *sql.Conn
}

func openMySQL(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func mysqlSession(t *testing.T, dsn string) *sql.Conn {
	t.Helper()
	conn, err := openMySQL(t, dsn).Conn(patient(t))
	must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func asApp(addr, options string) string {
	return "app:s3cret@tcp(" + addr + ")/shop?multiStatements=true&" + options
}

func (s mysqlServer) do(t *testing.T, statements string) {
	t.Helper()
	_, err := s.admin.ExecContext(patient(t), statements)
	must(t, err)
}

// mysqlValues returns what a query gives, from all its results, or its error.
func mysqlValues(t *testing.T, conn *sql.Conn, query string, args ...any) string {
	rows, err := conn.QueryContext(patient(t), query, args...)
	if err != nil {
		return err.Error()
	}
	defer rows.Close()
	var values []string
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			var value sql.NullString
			must(t, rows.Scan(&value))
			values = append(values, value.String)
		}
	}
	return fmt.Sprint(values, rows.Err())
}

func TestMySQL(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(testing.TB, ...string) string{"MariaDB": daemon.MariaDB, "MySQL": daemon.MySQL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := mysqlServer{addr: run(t), mariaDB: name == "MariaDB"}
			s.admin = mysqlSession(t, "root@tcp("+s.addr+")/?multiStatements=true")
			s.do(t, `CREATE DATABASE shop; USE shop; CREATE USER app@localhost IDENTIFIED BY 's3cret'; GRANT ALL ON shop.* TO app@localhost;
				CREATE TABLE stock (id INT PRIMARY KEY, count INT); INSERT INTO stock VALUES (1, 0), (2, 0);
				CREATE TABLE orders (id INT AUTO_INCREMENT PRIMARY KEY, note LONGBLOB)`)
			t.Run("logins", s.testLogins)
			t.Run("nothing changes without a fault", s.testUnchanged)
			t.Run("a lost commit", s.testLostCommit)
			t.Run("a hang-up behind a waiting command", s.testQuitWhileWaiting)
			t.Run("a failed execution", s.testFailedExecution)
			t.Run("slow", s.testSlow)
			t.Run("errors", s.testErrors)
		})
	}
}

func (s mysqlServer) proxy(t *testing.T) *faultproxy.Proxy {
	return start(t, faultproxy.Config{Upstream: "mysql://app:s3cret@" + s.addr + "/shop"})
}

func (s mysqlServer) testLogins(t *testing.T) {
	proxy := s.proxy(t)
	for _, options := range []string{"tls=false", "tls=preferred", "compress=true"} {
		s.do(t, "FLUSH PRIVILEGES") // so that caching_sha2_password asks for the password itself
		for _, dsn := range []string{asApp(proxy.Addr(), options), asApp(proxy.Addr(), options), asApp(s.addr, options)} {
			conn := mysqlSession(t, dsn)
			var name, cipher string
			must(t, conn.QueryRowContext(patient(t), "SHOW STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher))
			if want := options == "tls=preferred" && !s.mariaDB; (cipher != "") != want {
				t.Errorf("%s has the cipher %q", dsn, cipher)
			}
		}
	}
	// Here only one side has TLS.
	oneSided := start(t, faultproxy.Config{Upstream: "mysql://" + s.addr, TLS: &faultproxy.TLS{}})
	options := "tls=skip-verify"
	if !s.mariaDB {
		oneSided, options = start(t, faultproxy.Config{Upstream: "mysql://" + s.addr, UpstreamTLS: &faultproxy.UpstreamTLS{Insecure: true}}), ""
	}
	must(t, mysqlSession(t, asApp(oneSided.Addr(), options)).PingContext(patient(t)))

	wrong := func(addr string) string {
		return fmt.Sprint(openMySQL(t, "app:wrong@tcp("+addr+")/").PingContext(patient(t)))
	}
	if direct, proxied := wrong(s.addr), wrong(proxy.Addr()); direct != proxied {
		t.Errorf("a wrong password gives %s, want %s", proxied, direct)
	}
}

func (s mysqlServer) testUnchanged(t *testing.T) {
	blob := noise(17_000_000)
	mysql.RegisterReaderHandler(t.Name(), func() io.Reader { return strings.NewReader(strings.Repeat(strings.Repeat("x", 999)+"\n", 5000)) })
	exercise := func(addr string) []string {
		conn := mysqlSession(t, asApp(addr, ""))
		results := []string{
			mysqlValues(t, conn, "TRUNCATE orders; SELECT 'private'; DO 1; SELECT count FROM stock"),
			mysqlValues(t, conn, "SELECT 1; SELECT nothing"),
			mysqlValues(t, conn, "SELECT CONCAT(?, ?) FROM stock WHERE id > ?", "private", nil, 0),
			mysqlValues(t, conn, "LOAD DATA LOCAL INFILE 'Reader::"+t.Name()+"' INTO TABLE orders (note)"),
			mysqlValues(t, conn, "INSERT INTO orders VALUES (99999, ?)", blob),
			mysqlValues(t, conn, "SELECT LENGTH('"+strings.Repeat("private", 2_500_000)+"')"),
			mysqlValues(t, conn, "SELECT COUNT(*) FROM orders"),
		}
		var back []byte
		must(t, conn.QueryRowContext(patient(t), "SELECT note FROM orders WHERE id = 99999").Scan(&back))
		return append(results, fmt.Sprint(bytes.Equal(back, blob)), mysqlValues(t, conn, "TRUNCATE orders"))
	}
	proxy := s.proxy(t)
	if direct, proxied := exercise(s.addr), exercise(proxy.Addr()); !slices.Equal(direct, proxied) || !slices.Contains(direct, "[5001] <nil>") {
		t.Errorf("direct:  %q\nproxied: %q", direct, proxied)
	}
	record, err := json.Marshal(proxy.Calls())
	must(t, err)
	if text := string(record); strings.Contains(text, "private") || strings.Contains(text, "s3cret") || strings.Contains(text, "unseen") {
		t.Errorf("want shapes only, and no unread call: %s", text)
	}
}

func (s mysqlServer) testLostCommit(t *testing.T) {
	proxy := s.proxy(t)
	conn := mysqlSession(t, asApp(proxy.Addr(), "autocommit=0"))
	inject(t, proxy, faultproxy.Fault{
		Drop: faultproxy.Reset, At: faultproxy.AtResponse, Match: &faultproxy.Match{Query: "commit", Transaction: "INSERT INTO orders*"},
	})
	got := []string{
		mysqlValues(t, conn, "UPDATE stock SET count = 0"), mysqlValues(t, conn, "COMMIT"),
		mysqlValues(t, conn, "INSERT INTO orders (note) VALUES (?)", "lost"), mysqlValues(t, conn, "COMMIT"),
		mysqlValues(t, s.admin, "SELECT note FROM orders; TRUNCATE orders"),
	}
	if want := []string{"[] <nil>", "[] <nil>", "[] <nil>", "invalid connection", "[lost] <nil>"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	calls := proxy.Calls()
	write, commit := calls[len(calls)-2], calls[len(calls)-1]
	if write.Effect != "applied" || commit.Effect != "applied" || commit.Status != 0 || write.Statement.Transaction != 2 || commit.Statement.Transaction != 2 {
		t.Errorf("recorded %+v in %+v, and %+v in %+v", write, write.Statement, commit, commit.Statement)
	}
}

// Some drivers that give up say COM_QUIT before they close, and others send a command ahead.
func (s mysqlServer) testQuitWhileWaiting(t *testing.T) {
	events := make(chan faultproxy.Call, 10)
	proxy := start(t, faultproxy.Config{Upstream: "mysql://" + s.addr, Observer: func(call faultproxy.Call) {
		if len(call.Holds) > 0 {
			events <- call
		}
	}})
	var socket net.Conn
	mysql.RegisterDialContext(proxy.Addr(), func(context.Context, string) (conn net.Conn, err error) {
		socket, err = net.Dial("tcp", proxy.Addr())
		return socket, err
	})
	conn := mysqlSession(t, "root@"+proxy.Addr()+"(unused)/")
	inject(t, proxy, faultproxy.Fault{Hang: true, At: faultproxy.AtResponse, Match: &faultproxy.Match{Query: "DO 1"}})
	go mysqlValues(t, conn, "DO 1")
	<-events
	_, err := socket.Write([]byte{1, 0, 0, 0, 1})
	must(t, errors.Join(err, socket.Close()))
	select {
	case call := <-events:
		if call.Outcome != faultproxy.HungUp {
			t.Errorf("recorded %+v, want a hang-up", call)
		}
	case <-patient(t).Done():
		t.Error("the hang-up was not noticed")
	}
}

func (s mysqlServer) testFailedExecution(t *testing.T) {
	proxy := s.proxy(t)
	// So small a packet makes the driver send the note ahead, as long data.
	statement, err := mysqlSession(t, asApp(proxy.Addr(), "maxAllowedPacket=1024")).PrepareContext(patient(t), "INSERT INTO orders (note) VALUES (?)")
	must(t, err)
	defer statement.Close()
	inject(t, proxy, faultproxy.Fault{Error: &faultproxy.Reply{Code: 1114}, First: 1})
	_, err = statement.ExecContext(patient(t), noise(5000))
	_, again := statement.ExecContext(patient(t), noise(5000))
	got := fmt.Sprintln(err, again, mysqlValues(t, s.admin, "SELECT LENGTH(note) FROM orders; TRUNCATE orders"))
	if want := "Error 1114 (HY000): The table is full <nil> [5000] <nil>\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func (s mysqlServer) testSlow(t *testing.T) {
	held := make(chan faultproxy.Call, 10)
	proxy := start(t, faultproxy.Config{Upstream: "mysql://" + s.addr, Observer: func(call faultproxy.Call) {
		if len(call.Holds) > 0 && (call.Stage == faultproxy.Held || call.Stage == faultproxy.Ended) {
			held <- call
		}
	}})
	inject(t, proxy, faultproxy.Fault{Slow: time.Hour, Match: &faultproxy.Match{Query: "*FROM stock*"}})
	const query = "SELECT count FROM stock WHERE SLEEP(20) = 0"
	gaveUp := func() {
		if call := <-held; call.Outcome != faultproxy.HungUp || !call.Holds[0].Released.IsZero() {
			t.Errorf("recorded %+v, want that the caller gave up", call)
		}
	}

	timeout := "max_execution_time=50"
	if s.mariaDB {
		timeout = "max_statement_time=0.05"
	}
	real, got := mysqlValues(t, mysqlSession(t, asApp(s.addr, timeout)), query), mysqlValues(t, mysqlSession(t, asApp(proxy.Addr(), timeout)), query)
	// The server may have described the columns by then.
	if strings.TrimPrefix(real, "[] ") != got {
		t.Errorf("a timeout gives %q, and on the server %q", got, real)
	}
	<-held
	gaveUp()

	conn := mysqlSession(t, asApp(proxy.Addr(), ""))
	var id int
	must(t, conn.QueryRowContext(patient(t), "SELECT CONNECTION_ID()").Scan(&id))
	result := make(chan string)
	go func() { result <- mysqlValues(t, conn, query) }()
	<-held
	mysqlValues(t, mysqlSession(t, asApp(proxy.Addr(), "")), fmt.Sprint("KILL QUERY ", id))
	if got := <-result; got != "Error 1317 (70100): Query execution was interrupted" {
		t.Errorf("a killed query gives %q", got)
	}
	gaveUp()
}
