package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports"
)

const longScenario = `
proxies: {payments: {stub: 200, listen: "%[1]s"}}
traffic: {checkout: {request: "POST http://%[2]s/carts/${request.id}", rate: %[3]d/s}}
phases:
  - for: %[4]v
    expect: [responses: {json: {status: paid}, header: {Location: /orders/*}}]
  - for: %[5]v
    faults: [error: 503]
    expect: [fallback_renders: {json: {status: queued}}, retries: {max_attempts: 1}, no_duplicate_writes]
  - for: %[4]v
    expect: [responses: {json: {status: paid}, after: 1s}, breaker_stays_closed]
`

// longRuns measures `chaos run` and `chaos check --html` on a hundredth of the requests, a tenth, and all of them.
func longRuns(ctx context.Context, requests, rate int) error {
	chaos, err := e2e.Compile("cmd/chaos")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "chaos-soak-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Println("| Requests | `run` | After the last request | `check --html` | Its time | History | Verdicts |\n|---:|---:|---:|---:|---:|---:|---|")
	for _, share := range []int{100, 10, 1} {
		// Each phase needs a second or two for a verdict.
		if length := time.Duration(requests/share) * time.Second / time.Duration(rate); length >= 6*time.Second || share == 1 {
			err = errors.Join(err, longRun(ctx, chaos, dir, length, rate))
		}
	}
	return err
}

func longRun(ctx context.Context, chaos, dir string, length time.Duration, rate int) error {
	var reserved ports.Reservations
	defer reserved.Release()
	port, err := reserved.Reserve("127.0.0.1")
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	target := &shop{payments: fasthttp.HostClient{Addr: "127.0.0.1:" + port, MaxConns: 4096, MaxConnWaitTimeout: 5 * time.Second}}
	go func() { _ = fasthttp.Serve(listener, target.serve) }() // It ends with the listener.

	scenario, history := filepath.Join(dir, "scenario.yaml"), filepath.Join(dir, "history.jsonl")
	text := fmt.Appendf(nil, longScenario, target.payments.Addr, listener.Addr(), rate, length/4, length/2)
	if err := os.WriteFile(scenario, text, 0o600); err != nil {
		return err
	}
	run, runErr := measureCommand(ctx, chaos, "run", scenario, "--history", history, "--html", filepath.Join(dir, "run.html"))
	afterLast := time.Since(time.Unix(0, target.lastRequest.Load()))
	check, checkErr := measureCommand(ctx, chaos, "check", history, "--html", filepath.Join(dir, "check.html"))
	saved, err := os.Stat(history)
	if err := errors.Join(runErr, checkErr, err); err != nil {
		return err
	}
	fmt.Printf("| %d | %d MB | %.1f s | %d MB | %.1f s | %d MB | %s, %s |\n", target.orders.Load(),
		run.peak/1e6, afterLast.Seconds(), check.peak/1e6, check.took.Seconds(), saved.Size()/1e6, run.verdict, check.verdict)
	return nil
}

type commandUsage struct {
	// peak is the most resident memory, in bytes.
	peak    int64
	took    time.Duration
	verdict string
}

func measureCommand(ctx context.Context, chaos string, args ...string) (commandUsage, error) {
	cmd, began := exec.CommandContext(ctx, chaos, args...), time.Now()
	output, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil || !cmd.ProcessState.Exited() {
		return commandUsage{}, fmt.Errorf("chaos %s: %w", args[0], err)
	}
	used := commandUsage{peak: cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss * 1024, took: time.Since(began), verdict: "pass"}
	if err != nil {
		used.verdict = err.Error()
		_, _ = os.Stderr.Write(output)
	}
	return used, nil
}

// shop numbers its orders, so that no two calls have one URL, and no two answers one header or body.
type shop struct {
	payments            fasthttp.HostClient
	orders, lastRequest atomic.Int64
}

func (s *shop) serve(ctx *fasthttp.RequestCtx) {
	s.lastRequest.Store(time.Now().UnixNano())
	order, status := strconv.FormatInt(s.orders.Add(1), 10), "paid"
	if !s.pay(order, ctx.Request.Header.Peek("Traceparent")) {
		status = "queued"
	}
	ctx.SetContentType("application/json")
	ctx.Response.Header.Set("Location", "/orders/"+order)
	ctx.SetBodyString(`{"status":"` + status + `","order":` + order + "}")
}

func (s *shop) pay(order string, trace []byte) bool {
	request, response := fasthttp.AcquireRequest(), fasthttp.AcquireResponse()
	defer fasthttp.ReleaseRequest(request)
	defer fasthttp.ReleaseResponse(response)
	request.Header.SetMethod(fasthttp.MethodPost)
	request.SetRequestURI("http://" + s.payments.Addr + "/pay/" + order)
	request.Header.SetBytesV("Traceparent", trace)
	return s.payments.Do(request, response) == nil && response.StatusCode() == fasthttp.StatusOK
}
