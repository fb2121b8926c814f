//go:build linux

package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

func addLatency(p *harness.Process, d time.Duration) error {
	return addFault(p, fmt.Sprintf(`{"latency": %q}`, d), fmt.Sprintf(`{"type": "latency", "attributes": {"latency": %d}}`, d.Milliseconds()))
}

func addBandwidth(p *harness.Process, bytesPerSecond int) error {
	return addFault(p, fmt.Sprintf(`{"bandwidth": "%d/s"}`, bytesPerSecond), fmt.Sprintf(`{"type": "bandwidth", "attributes": {"rate": %d}}`, bytesPerSecond/1000))
}

func addFault(p *harness.Process, fault, toxic string) error {
	if p.Name == toxiproxyName {
		return post(p, "/proxies/bench/toxics", toxic)
	}
	return post(p, "/", "["+fault+"]")
}

func clearFaults(p *harness.Process) error {
	if p.Name == toxiproxyName {
		return post(p, "/reset", "")
	}
	return post(p, "/", "[]")
}

func post(p *harness.Process, path, body string) error {
	response, err := http.Post("http://"+p.Control+path, "application/json", strings.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s: %s", response.Status, answer)
	}
	return err
}
