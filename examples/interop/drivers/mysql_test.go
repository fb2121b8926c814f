package drivers

import (
	"context"
	"database/sql"
	"testing"

	_ "github.com/go-sql-driver/mysql"

	"github.com/chaos/chaos/examples/internal/daemon"
)

// mariaDB is a server with a database shop. The tests with go-sql-driver, and on MySQL's own server, are in peers.
type mariaDB struct {
	addr  string
	admin *sql.Conn
}

func (s mariaDB) connectAdmin(t *testing.T) *sql.Conn {
	t.Helper()
	db, err := sql.Open("mysql", "root@tcp("+s.addr+")/?multiStatements=true")
	must(t, err)
	conn, err := db.Conn(patient(t))
	must(t, err)
	t.Cleanup(func() { _, _ = conn.Close(), db.Close() })
	return conn
}

func runMySQL(t *testing.T, conn *sql.Conn, statements string) {
	t.Helper()
	if _, err := conn.ExecContext(context.Background(), statements); err != nil {
		t.Error(err)
	}
}

func TestMariaDB(t *testing.T) {
	t.Parallel()
	consoles := []*console{nodeConsole(t, "mysql2"), jdbcConsole(t, "mariadb-java-client")}
	s := mariaDB{addr: daemon.MariaDB(t, "--character-set-server=utf8mb4")}
	s.admin = s.connectAdmin(t)
	runMySQL(t, s.admin, `CREATE DATABASE shop; USE shop; CREATE USER shop@localhost IDENTIFIED BY '`+private+`';
		GRANT ALL ON shop.* TO shop@localhost; CREATE TABLE orders (note LONGTEXT);
		CREATE TABLE stock (id INT PRIMARY KEY, count INT); INSERT INTO stock VALUES (1, 0), (2, 0)`)
	url := "mysql://shop:" + private + "@" + s.addr + "/shop"

	options := map[string][]string{"mysql2": {"", "?compress=true"}, "JDBC": {"", "?useServerPrepStmts=true"}}
	for _, c := range consoles {
		for _, option := range options[c.name] {
			t.Run("without a fault "+c.name+option, func(t *testing.T) {
				compareWithoutFault(t, c, url+option, "INSERT INTO orders (note) VALUES (?)", everydaySQL)
			})
		}
	}
	for _, tr := range s.troubles() {
		tr.compare(t, url, consoles, func(t *testing.T) { runMySQL(t, s.admin, "UPDATE stock SET count = 0") })
	}
}

func (s mariaDB) troubles() []trouble {
	// The rival has done more work, so the server picks the other as the victim of a deadlock.
	rival := func(t *testing.T) *sql.Conn {
		conn := s.connectAdmin(t)
		runMySQL(t, conn, "USE shop; BEGIN; INSERT INTO orders VALUES (1), (2), (3), (4); "+contested)
		return conn
	}
	holdRow := func(t *testing.T) { rival(t) }
	setGlobal := func(t *testing.T, name, value string) {
		runMySQL(t, s.admin, "SET GLOBAL "+name+" = "+value)
		t.Cleanup(func() { runMySQL(t, s.admin, "SET GLOBAL "+name+" = DEFAULT") })
	}
	return []trouble{{
		name: "deadlock", fault: named("deadlock", contested), shows: "1213",
		session: failing("BEGIN", "query"),
		provoke: func(t *testing.T) {
			other := rival(t)
			inBackground(t, func() { runMySQL(t, other, uncontested+"; ROLLBACK") })
		},
	}, {
		name: "lock_wait_timeout", fault: named("lock_wait_timeout", contested), shows: "1205",
		session: failing("BEGIN", "query"), provoke: holdRow,
		before: func(t *testing.T) { setGlobal(t, "innodb_lock_wait_timeout", "0") },
	}, {
		name: "read_only", fault: named("read_only", ""), shows: "1290",
		session: func(c *console, _ func()) {
			c.query(outcome, contested, "BEGIN", "DELETE FROM orders", outcome, "COMMIT", "CREATE TABLE more (id INT)")
			c.do("query", "INSERT INTO orders (note) VALUES (?)", private)
		},
		before: func(t *testing.T) { setGlobal(t, "read_only", "1") },
	}, {
		name: "max_statement_time", fault: slow(contested), shows: "1969",
		session: func(c *console, provoke func()) {
			c.query("BEGIN", uncontested)
			provoke()
			c.query("SET max_statement_time = 0.1", contested, "SET max_statement_time = 0", "COMMIT", outcome)
		},
		provoke: holdRow,
	}, {
		name: "the driver's timeout", fault: slow("*" + contested), shows: "70100", needsCancel: true,
		session: failing("BEGIN", "impatient"), provoke: holdRow,
	}, {
		name: "too_many_connections", fault: named("too_many_connections", ""), shows: "Too many connections",
		before: func(t *testing.T) {
			for range 11 { // one more than the limit is let in, for an administrator
				s.connectAdmin(t)
			}
			setGlobal(t, "max_connections", "10")
		},
	}}
}
