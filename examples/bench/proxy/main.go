//go:build linux

// Command proxy measures faultproxy beside Toxiproxy, HAProxy, nginx and httputil.ReverseProxy, and prints a
// Markdown table. It needs Linux, go, openssl, wrk, h2load, haproxy and nginx, and a limit of 12,000 open files.
package main

import (
	"flag"
	"log"
	"os"
	"time"

	"github.com/chaos/chaos/examples/bench/internal/harness"
	"github.com/chaos/chaos/faultproxy"
)

var connections = flag.Uint("connections", 5000, "how many idle connections to hold")

func main() {
	if len(os.Args) == 4 && os.Args[1] == reverseProxyCommand {
		log.Fatal(serveReverseProxy(os.Args[2], os.Args[3]))
	}
	harness.Main(func(b *harness.Bench) ([]harness.Measure, error) {
		toxiproxy, err := buildToxiproxy(b)
		if err != nil {
			return nil, err
		}
		pem, err := makeCertificate(b)
		return append(tcpMeasures(toxiproxy), httpMeasures(pem)...), err
	})
}

type programs = []harness.Program

func tcpMeasures(toxiproxy harness.Program) []harness.Measure {
	ours := harness.Faultproxy("faultproxy", "tcp", nil)
	both, one := programs{toxiproxy, haproxy("tcp", "", "")}, programs{toxiproxy}
	return []harness.Measure{
		{Upstream: origin("").AsUpstream, Ours: ours, Peers: both, Take: wrk("http").Take, Rows: requestRows("TCP")},
		{Upstream: serving(flood), Ours: ours, Peers: both, Take: bulk(0), Rows: []harness.Row{{Name: "TCP, bulk", Unit: " MB/s"}}},
		{Upstream: serving(flood), Ours: ours, Peers: one, Take: bulk(100 * time.Millisecond), Rows: []harness.Row{
			{Name: "TCP, bulk under 100 ms of latency", Unit: " MB/s"},
		}},
		{Upstream: serving(echo), Ours: ours, Peers: one, Take: idle, Rows: []harness.Row{
			{Name: "Memory per idle connection", Unit: " KiB", Decimals: 1},
			{Name: "A fault change with those connections", Unit: " ms", Decimals: 2},
		}},
		{Upstream: serving(echo), Ours: ours, Peers: one, Take: latencyError, Rows: []harness.Row{
			{Name: "Median error of 20 ms of latency", Unit: " µs"},
		}},
		{Upstream: serving(flood), Ours: ours, Peers: one, Take: bandwidthError, Rows: []harness.Row{
			{Name: "Error of 1 MB/s of bandwidth", Unit: "%", Decimals: 3},
		}},
	}
}

// httpMeasures takes the file that holds the proxies' certificate and key.
func httpMeasures(pem string) []harness.Measure {
	secure := harness.Faultproxy("faultproxy", "http", &faultproxy.TLS{Cert: pem, Key: pem})
	securePeers := programs{nginx("ssl http2", pem), haproxy("http", "ssl crt "+pem+" alpn h2,http/1.1", "")}
	return []harness.Measure{
		{
			Upstream: origin("").AsUpstream, Take: wrk("http").Take, Rows: requestRows("HTTP/1.1"),
			Ours: harness.Faultproxy("faultproxy", "http", nil), Peers: programs{nginx("", pem), haproxy("http", "", ""), reverseProxy},
		},
		{Upstream: origin("").AsUpstream, Take: wrk("https").Take, Rows: requestRows("HTTP/1.1 with TLS"), Ours: secure, Peers: securePeers},
		{Upstream: origin("").AsUpstream, Take: h2load("https").Take, Rows: requestRows("HTTP/2 with TLS"), Ours: secure, Peers: securePeers},
		{
			Upstream: origin("http2").AsUpstream, Take: h2load("http").Take, Rows: requestRows("HTTP/2 on both sides"),
			Ours: harness.Faultproxy("faultproxy", "h2c", nil), Peers: programs{haproxy("http", "proto h2", "proto h2")},
		},
	}
}
