package drivers

import (
	"bytes"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/chaos/chaos/faultproxy"
)

// testBadInput requires the server's own reaction to reach a client that misbehaves, and its neighbour to go on.
func (s postgres) testBadInput(t *testing.T) {
	neighbour, proxy := s.through(t, plain)
	lastWords := func(t *testing.T, url, sent string) []byte {
		conn, err := pgx.Connect(patient(t), url)
		must(t, err)
		socket, err := conn.PgConn().Hijack()
		must(t, err)
		defer socket.Conn.Close()
		must(t, socket.Conn.SetDeadline(time.Now().Add(patience)))
		_, err = io.WriteString(socket.Conn, sent)
		must(t, err)
		must(t, socket.Conn.(*net.TCPConn).CloseWrite())
		words, _ := io.ReadAll(socket.Conn) // it may end in a reset
		return words
	}
	for name, sent := range map[string]string{
		"an unknown kind":            "?\x00\x00\x00\x04",
		"a length too small":         "Q\x00\x00\x00\x01",
		"a negative length":          "Q\xff\xff\xff\xff",
		"a gigabyte that never ends": "Q\x3f\x00\x00\x00SELECT",
		"a query without its end":    "Q\x00\x00\x00\x0aSELECT",
		"a Bind cut short":           "B\x00\x00\x00\x07\x00\x00\x7fS\x00\x00\x00\x04",
		"an empty Close":             "C\x00\x00\x00\x04S\x00\x00\x00\x04",
		"an Execute of nothing":      "E\x00\x00\x00\x09\x00\x00\x00\x00\x00S\x00\x00\x00\x04",
		"COPY data out of turn":      "d\x00\x00\x00\x05xc\x00\x00\x00\x04S\x00\x00\x00\x04",
	} {
		t.Run(name, func(t *testing.T) {
			if direct, proxied := lastWords(t, s.url(plain), sent), lastWords(t, proxy.URL(), sent); !bytes.Equal(direct, proxied) {
				t.Errorf("direct:  %q\nproxied: %q", direct, proxied)
			}
			run(t, neighbour, outcome)
		})
	}
	if !slices.ContainsFunc(proxy.Calls(), func(c faultproxy.Call) bool { return strings.Contains(c.Unseen, "could not read") }) {
		t.Error("the proxy did not report what it could not read")
	}
}
