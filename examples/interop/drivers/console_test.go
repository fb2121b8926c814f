// Package drivers compares what database drivers see through the proxy with what they see of the real server.
package drivers

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy"
)

// patience bounds whatever is meant to end by itself.
const patience = time.Minute

// console is a driver that takes commands, and answers each with "ok ROWS" or "error DETAILS":
//
//	connect URL            end the session, and open one
//	renew                  give the connection back to the pool and borrow one, or else connect again
//	query TEXT [VALUE]     run a statement, with VALUE as its parameter
//	impatient TEXT         the same, but cancel it after a second
//	close
type console struct {
	name       string
	canCancel  bool
	send       func(words ...string) string
	transcript []string
}

// varying is what differs between two sessions: a port, and MariaDB's number for the connection.
var varying = regexp.MustCompile(`(port[ =]|127\.0\.0\.1:|conn=)\d+`)

func (c *console) do(words ...string) string {
	answer := strings.Join(strings.Fields(varying.ReplaceAllString(c.send(words...), "$1")), " ")
	c.transcript = append(c.transcript, answer)
	return answer
}

func (c *console) query(statements ...string) {
	for _, statement := range statements {
		c.do("query", statement)
	}
}

// record returns all that the driver says during a session.
func (c *console) record(url string, session func(*console)) []string {
	c.transcript = nil
	if c.do("connect", url) == "ok" {
		session(c)
	}
	c.send("close")
	return c.transcript
}

func startConsole(t *testing.T, name string, command ...string) *console {
	t.Helper()
	e2e.Require(t, command[0])
	var complaints bytes.Buffer
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	input, err := cmd.StdinPipe()
	must(t, err)
	output, outputEnd, err := os.Pipe()
	must(t, err)
	defer outputEnd.Close()
	cmd.Stdout, cmd.Stderr = outputEnd, &complaints
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // the test's context has killed it
		_ = output.Close()
		if t.Failed() && complaints.Len() > 0 {
			t.Logf("%s:\n%s", name, &complaints)
		}
	})
	answers := bufio.NewReader(output)
	return &console{name: name, send: func(words ...string) string {
		fmt.Fprintln(input, strings.Join(words, "\t"))
		_ = output.SetReadDeadline(time.Now().Add(patience)) // a pipe takes one
		answer, err := answers.ReadString('\n')
		if err != nil {
			t.Errorf("%s did not answer %.100q: %v", name, words, err)
		}
		return answer
	}}
}

func nodeConsole(t *testing.T, driver string) *console {
	t.Helper()
	e2e.RequirePackages(t, "examples/interop/drivers")
	return startConsole(t, driver, "node", "testdata/console.js", driver)
}

func psycopgConsole(t *testing.T) *console {
	t.Helper()
	const python = "/usr/bin/python3" // the one that Debian's packages are for
	if exec.Command(python, "-c", "import psycopg2").Run() != nil {
		e2e.Missing(t, python+" lacks psycopg2")
	}
	c := startConsole(t, "psycopg2", python, "-X", "utf8", "testdata/console.py")
	c.canCancel = true
	return c
}

func jdbcConsole(t *testing.T, driver string) *console {
	t.Helper()
	var jars []string
	for _, name := range []string{driver, "HikariCP", "slf4j-api", "slf4j-nop"} {
		jar := "/usr/share/java/" + name + ".jar"
		if _, err := os.Stat(jar); err != nil {
			e2e.Missing(t, err.Error())
		}
		jars = append(jars, jar)
	}
	c := startConsole(t, "JDBC", "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8", "-Dstdout.encoding=UTF-8",
		"-cp", strings.Join(jars, ":"), "testdata/Console.java")
	c.canCancel = true
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startProxy(t *testing.T, upstream string, faults ...faultproxy.Fault) *faultproxy.Proxy {
	t.Helper()
	return startConfigured(t, faultproxy.Config{Upstream: upstream}, faults...)
}

func startConfigured(t *testing.T, config faultproxy.Config, faults ...faultproxy.Fault) *faultproxy.Proxy {
	t.Helper()
	proxy, err := faultproxy.Start(config)
	must(t, err)
	t.Cleanup(func() { must(t, proxy.Close()) })
	must(t, proxy.SetFaults(faults...))
	return proxy
}

func named(name, query string) faultproxy.Fault {
	fault := faultproxy.Fault{Error: &faultproxy.Reply{Name: name}}
	if query != "" {
		fault.Match = &faultproxy.Match{Query: query}
	}
	return fault
}

func slow(query string) faultproxy.Fault {
	return faultproxy.Fault{Slow: time.Hour, Match: &faultproxy.Match{Query: query}}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Errorf("waited in vain until %s", what)
			return
		}
	}
}

// trouble is something that can befall a session, either for real or by a fault.
type trouble struct {
	name  string
	fault faultproxy.Fault
	// shows is a text that the driver must report, so that the two cannot agree by both going well.
	shows       string
	needsCancel bool
	// before and provoke bring it about on the server, before the login and where the session calls for it.
	// What they start lasts until their test ends.
	before, provoke func(t *testing.T)
	session         func(c *console, provoke func())
}

// compare runs the session with each driver, once on a server in that trouble and once through the fault.
func (tr trouble) compare(t *testing.T, url string, consoles []*console, reset func(*testing.T)) {
	t.Helper()
	run := func(t *testing.T, c *console, url string, provoke func(*testing.T)) []string {
		return c.record(url, func(c *console) {
			if tr.session != nil {
				tr.session(c, func() { provoke(t) })
			}
		})
	}
	if tr.needsCancel {
		consoles = slices.DeleteFunc(slices.Clone(consoles), func(c *console) bool { return !c.canCancel })
	}
	t.Run(tr.name, func(t *testing.T) {
		injected := map[*console][]string{}
		for _, c := range consoles {
			reset(t)
			injected[c] = run(t, c, startProxy(t, url, tr.fault).URL(), func(*testing.T) {})
		}
		if tr.before != nil {
			tr.before(t)
		}
		for _, c := range consoles {
			t.Run(c.name, func(t *testing.T) {
				reset(t)
				real := run(t, c, url, tr.provoke)
				if !slices.Equal(injected[c], real) || !strings.Contains(strings.Join(real, "\n"), tr.shows) {
					t.Errorf("want %q in both\ninjected:\n\t%s\nreal:\n\t%s", tr.shows, strings.Join(injected[c], "\n\t"), strings.Join(real, "\n\t"))
				}
			})
		}
	})
}

// private is in every value and password that the tests send.
const private = "s3cret"

// compareWithoutFault also requires that the proxy read all of the session, saw the shape, and kept nothing private.
func compareWithoutFault(t *testing.T, c *console, url, shape string, session func(*console)) {
	t.Helper()
	proxy := startProxy(t, url)
	direct, proxied := c.record(url, session), c.record(proxy.URL(), session)
	if !slices.Equal(direct, proxied) || direct[0] != "ok" {
		t.Errorf("direct:  %.200q\nproxied: %.200q", direct, proxied)
	}
	requireRead(t, proxy, shape)
}

func requireRead(t *testing.T, proxy *faultproxy.Proxy, shape string) {
	t.Helper()
	var shapes []string
	for _, call := range proxy.Calls() {
		shapes = append(shapes, call.Statement.Shape)
		record, err := json.Marshal(call)
		must(t, err)
		if call.Unseen != "" || bytes.Contains(record, []byte(private)) {
			t.Errorf("a call was not read, or kept something private: %s", record)
		}
	}
	if !slices.ContainsFunc(shapes, func(s string) bool { return strings.Contains(s, shape) }) {
		t.Errorf("no call had the shape %q: %q", shape, slices.Compact(shapes))
	}
}

// everydaySQL repeats a statement until JDBC prepares it on the server, and sends a value that fills many buffers.
func everydaySQL(c *console) {
	c.query("BEGIN", "DELETE FROM orders")
	for i := range 7 {
		c.do("query", "INSERT INTO orders (note) VALUES (?)", fmt.Sprint(private, "'; ü -- ", i))
	}
	c.do("query", "INSERT INTO orders (note) VALUES (?)", strings.Repeat(private, 50_000))
	c.query("SELECT note FROM orders ORDER BY note", "SELECT missing FROM orders WHERE note = '"+private+"'", "SELECT 1", "ROLLBACK")
	c.do("renew")
	c.query("SELECT count(*) FROM orders")
}
