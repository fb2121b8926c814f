//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/chaos/chaos/faultproxy/ports"
)

const longScenario = `
proxies: {payments: {stub: 200, listen: "%[1]s"}}
traffic: {checkout: {request: POST %[2]s, rate: 10000/s}}
phases:
  - for: %[3]v
    expect: [responses: {json: {status: paid}}]
  - for: %[4]v
    faults: [error: 503]
    expect: [fallback_renders: {json: {status: queued}}, retries: {max_attempts: 1}, no_duplicate_writes]
  - for: %[3]v
    expect: [responses: {json: {status: paid}}, breaker_stays_closed]
`

func (b bench) longRun(length time.Duration) error {
	var reserved ports.Reservations
	defer reserved.Release()
	port, err := reserved.Reserve("127.0.0.1")
	if err != nil {
		return err
	}
	proxy := "127.0.0.1:" + port
	b.target.dependency.Store(&fasthttp.HostClient{Addr: proxy, MaxConns: 4096, MaxConnWaitTimeout: 5 * time.Second})
	cmd, err := b.run(fmt.Sprintf(longScenario, proxy, b.target.url, length/4, length/2), "--html", filepath.Join(b.dir, "report.html"))
	if err != nil {
		return err
	}
	output, err := cmd.CombinedOutput()
	exited, arrivals := time.Now(), b.target.take()
	if len(arrivals) == 0 {
		return fmt.Errorf("no request arrived: %w: %s", err, output)
	}
	verdict := "pass"
	if err != nil {
		verdict = err.Error()
		_, _ = os.Stderr.Write(output)
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss * 1024
	fmt.Printf("| %.0f s | %d | %d MB | %.1f s | %s |\n", length.Seconds(), len(arrivals), peak/1e6, exited.Sub(arrivals[len(arrivals)-1]).Seconds(), verdict)
	return nil
}
