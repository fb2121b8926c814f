package peers

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

const contested = "UPDATE stock SET count = count + 1 WHERE id = 2"

// meetTrouble runs a transaction whose second statement fails once the trouble is set up, and returns what the
// driver was told and what became of the transaction.
func meetTrouble(t *testing.T, addr string, setUp func(connectionID int)) []string {
	conn := mysqlSession(t, asApp(addr, ""))
	var id int
	must(t, conn.QueryRowContext(patient(t), "SELECT CONNECTION_ID()").Scan(&id))
	mysqlValues(t, conn, "BEGIN; UPDATE stock SET count = 7 WHERE id = 1")
	setUp(id)
	return []string{
		mysqlValues(t, conn, contested),
		mysqlValues(t, conn, "SELECT count FROM stock WHERE id = 1"),
		mysqlValues(t, conn, "ROLLBACK"),
	}
}

func (s mysqlServer) testErrors(t *testing.T) {
	compare := func(t *testing.T, name string, real []string, try func(addr string) []string) {
		proxy := s.proxy(t)
		fault := faultproxy.Fault{Error: &faultproxy.Reply{Name: name}}
		if name != "read_only" && name != "too_many_connections" {
			fault.Match = &faultproxy.Match{Query: contested}
		}
		inject(t, proxy, fault)
		if injected := try(proxy.Addr()); !slices.Equal(injected, real) {
			t.Errorf("injected: %q\nreal:     %q", injected, real)
		}
	}
	inTransaction := func(t *testing.T) func(string) []string {
		return func(addr string) []string { return meetTrouble(t, addr, func(int) {}) }
	}
	// The rival has done more work, so the server picks the other as the victim of a deadlock.
	rival := func(t *testing.T) *sql.Conn {
		conn := mysqlSession(t, asApp(s.addr, ""))
		mysqlValues(t, conn, "BEGIN; INSERT INTO orders (note) VALUES (1), (2), (3), (4); "+contested)
		return conn
	}

	t.Run("deadlock", func(t *testing.T) {
		other, done := rival(t), make(chan string)
		real := meetTrouble(t, s.addr, func(int) {
			go func() { done <- mysqlValues(t, other, "UPDATE stock SET count = 8 WHERE id = 1; ROLLBACK") }()
		})
		<-done
		compare(t, "deadlock", real, inTransaction(t))
	})

	t.Run("lock_wait_timeout", func(t *testing.T) {
		s.do(t, "SET GLOBAL innodb_lock_wait_timeout = 1")
		other := rival(t)
		real := meetTrouble(t, s.addr, func(int) {})
		mysqlValues(t, other, "ROLLBACK")
		compare(t, "lock_wait_timeout", real, inTransaction(t))
	})

	t.Run("read_only", func(t *testing.T) {
		try := func(addr string) []string {
			conn := mysqlSession(t, asApp(addr, ""))
			var told []string
			for _, statement := range []string{"BEGIN", "SELECT count FROM stock", contested, "SELECT count FROM stock FOR UPDATE", "COMMIT"} {
				told = append(told, mysqlValues(t, conn, statement))
			}
			return told
		}
		s.do(t, "SET GLOBAL read_only = 1")
		real := try(s.addr)
		s.do(t, "SET GLOBAL read_only = 0")
		compare(t, "read_only", real, try)
	})

	t.Run("too_many_connections", func(t *testing.T) {
		try := func(addr string) []string {
			return []string{fmt.Sprint(openMySQL(t, asApp(addr, "")).PingContext(patient(t)))}
		}
		// One more than the limit is let in, for an administrator.
		for range 12 {
			mysqlSession(t, asApp(s.addr, ""))
		}
		s.do(t, "SET GLOBAL max_connections = 10")
		real := try(s.addr)
		s.do(t, "SET GLOBAL max_connections = 100")
		compare(t, "too_many_connections", real, try)
	})

	t.Run("shutdown", func(t *testing.T) {
		proxy := s.proxy(t)
		inject(t, proxy, faultproxy.Fault{Error: &faultproxy.Reply{Name: "shutdown"}, Match: &faultproxy.Match{Query: contested}})
		injected := inTransaction(t)(proxy.Addr())

		rival(t)
		s.do(t, "SET GLOBAL innodb_lock_wait_timeout = 50")
		real := meetTrouble(t, s.addr, func(id int) {
			go func() {
				running := fmt.Sprintf("SELECT COUNT(*) FROM information_schema.processlist WHERE id = %d AND info LIKE 'UPDATE%%'", id)
				for mysqlValues(t, s.admin, running) == "[0] <nil>" {
					continue
				}
				mysqlValues(t, s.admin, "SHUTDOWN")
			}()
		})
		if s.mariaDB { // It often closes the connection before its error has left.
			injected, real = injected[1:], real[1:]
		}
		if !slices.Equal(injected, real) {
			t.Errorf("injected: %q\nreal:     %q", injected, real)
		}
	})
}
