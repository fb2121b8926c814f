package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"sync/atomic"
)

// fleet is a target that takes turns among its replicas, each of which calls one dependency through a proxy process.
type fleet struct {
	dependency, target *httptest.Server
	client             http.Client
	processes          []*exec.Cmd
	proxies, controls  []string
	calls              atomic.Int64
}

// startFleet returns a fleet to stop, also with an error.
func startFleet(ctx context.Context, chaos string, size int) (*fleet, error) {
	f := &fleet{client: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 256}}}
	f.dependency = httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	f.target = httptest.NewServer(f)
	for range size {
		cmd := exec.CommandContext(ctx, chaos, "proxy", "--proxy", "dependency=0="+f.dependency.URL, "--control", "0")
		output, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			return f, err
		}
		f.processes = append(f.processes, cmd)
		var listen, upstream, control string
		if _, err := fmt.Fscanf(output, "proxy dependency %s -> %s\ncontrol %s\n", &listen, &upstream, &control); err != nil {
			return f, fmt.Errorf("reading where a proxy listens: %w", err)
		}
		f.proxies, f.controls = append(f.proxies, "http://"+listen), append(f.controls, control)
	}
	return f, nil
}

func (f *fleet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	call, _ := http.NewRequest(http.MethodGet, f.proxies[int(f.calls.Add(1))%len(f.proxies)], nil)
	call.Header.Set("X-Request-Id", r.Header.Get("X-Request-Id"))
	answer := "fallback"
	if response, err := f.client.Do(call); err == nil {
		_, _ = io.Copy(io.Discard, response.Body) // so that the connection is used again
		response.Body.Close()
		if response.StatusCode == http.StatusOK {
			answer = "fresh"
		}
	}
	fmt.Fprint(w, answer)
}

func (f *fleet) stop() {
	f.target.Close()
	for _, cmd := range f.processes {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	f.dependency.Close()
}
