//go:build linux

// Command connect measures what interception adds to a connect, and to a connection once it is made.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/chaos/chaos/examples/bench/internal/harness"
	"github.com/chaos/chaos/examples/internal/e2e"
)

// The service is this program. It is ready once it has written its timings.
const scenario = `
services:
  client:
    command: [%q, -client, %q]
    intercept: %t
    ready: {command: test -e timings.json}
    ready_timeout: 5m
proxies:
  echo: {upstream: "tcp://%s"}
traffic: {idle: {command: "true"}}
phases: [{for: 100ms, expect: [{command: {run: "true"}}]}]
`

func main() {
	rounds := flag.Int("rounds", 5, "how many times to measure each way")
	client := flag.String("client", "", "be the service, and connect to this `address`")
	flag.Parse()
	log.SetFlags(0)
	if *client != "" {
		log.Fatal(beClient(*client))
	}
	if err := compare(*rounds); err != nil {
		log.Fatal(err)
	}
}

func compare(rounds int) error {
	echo, err := serveEcho()
	if err != nil {
		return err
	}
	var connects, trips [2][]float64
	for range rounds {
		// Both ways lead to the same proxy: one by its own address, the other by the upstream's.
		for way, address := range []string{"${proxy.echo.addr}", echo} {
			t, err := measure(address, echo)
			if err != nil {
				return err
			}
			connects[way], trips[way] = append(connects[way], t.Connect), append(trips[way], t.RoundTrip)
		}
	}
	fmt.Println("| Measure | Given the proxy's address | Intercepted | Added |\n|---|---:|---:|---:|")
	printRow("A connect", connects)
	printRow("A round trip on a connection", trips)
	return nil
}

func printRow(name string, samples [2][]float64) {
	plain, intercepted := harness.Median(samples[0]), harness.Median(samples[1])
	fmt.Printf("| %s | %.1f µs | %.1f µs | %+.1f µs |\n", name, plain, intercepted, intercepted-plain)
}

func measure(address, echo string) (t timings, err error) {
	chaos, err := e2e.Compile("cmd/chaos")
	if err != nil {
		return t, err
	}
	self, err := os.Executable()
	if err != nil {
		return t, err
	}
	dir, err := os.MkdirTemp("", "connect")
	if err != nil {
		return t, err
	}
	defer os.RemoveAll(dir)
	file := filepath.Join(dir, "scenario.yaml")
	if err := os.WriteFile(file, fmt.Appendf(nil, scenario, self, address, address == echo, echo), 0o600); err != nil {
		return t, err
	}
	if output, err := exec.Command(chaos, "run", file).CombinedOutput(); err != nil {
		return t, fmt.Errorf("%w\n%s", err, output)
	}
	written, err := os.ReadFile(filepath.Join(dir, "timings.json"))
	if err != nil {
		return t, err
	}
	err = json.Unmarshal(written, &t)
	return t, err
}

func serveEcho() (address string, err error) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				_, _ = io.Copy(conn, conn)
			}()
		}
	}()
	return listener.Addr().String(), nil
}
