package toxiproxy_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

func TestPacketLossShowsInTheMetrics(t *testing.T) {
	s := newServer(t)
	upstream, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	defer upstream.Close()
	var db struct{ Listen string }
	s.must(json.Unmarshal(s.want(fmt.Sprintf(`POST /proxies {"name": "db", "upstream": %q}`, upstream.Addr()), http.StatusCreated, ""), &db))
	s.want(`POST /proxies/db/toxics {"type": "packet_loss", "attributes": {"loss_rate": 1.5}}`, http.StatusOK, `{"loss_rate":1.5,"correlation":0}`)

	client, err := net.Dial("tcp", db.Listen)
	s.must(err)
	defer client.Close()
	server, err := upstream.Accept()
	s.must(err)
	_, err = io.WriteString(client, "ping")
	s.must(err)
	_, err = io.ReadFull(server, make([]byte, len("ping")))
	s.must(err)
	_, err = io.WriteString(server, "a lost reply")
	s.must(err)
	s.must(server.Close())
	if got, err := io.ReadAll(client); len(got) > 0 || err != nil {
		t.Fatalf("got %q and %v, want only the close", got, err)
	}

	s.want(`POST /proxies/db {"enabled": false}`, http.StatusOK, "") // which ends the connection
	registry, page := prometheus.NewRegistry(), httptest.NewRecorder()
	registry.MustRegister(s.Metrics())
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for _, line := range []string{
		`received_bytes_total{direction="downstream",%s} 12`, `sent_bytes_total{direction="downstream",%s} 0`,
		`received_bytes_total{direction="upstream",%s} 4`, `sent_bytes_total{direction="upstream",%s} 4`,
	} {
		want := "toxiproxy_proxy_" + fmt.Sprintf(line, fmt.Sprintf(`listener=%q,proxy="db",upstream=%q`, db.Listen, upstream.Addr()))
		if !strings.Contains(page.Body.String(), want+"\n") {
			t.Errorf("no line %s in\n%s", want, page.Body)
		}
	}
}
