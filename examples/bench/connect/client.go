//go:build linux

package main

import (
	"encoding/json"
	"net"
	"os"
	"time"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

const connections, tripsEach = 2000, 5

// timings are medians, in microseconds.
type timings struct{ Connect, RoundTrip float64 }

// beClient returns only with an error, since a service that exits ends its run.
func beClient(address string) error {
	var connects, trips []float64
	for range connections {
		began := time.Now()
		conn, err := net.Dial("tcp4", address)
		if err != nil {
			return err
		}
		connects = append(connects, microsecondsSince(began))
		// The first trip waits for the proxy's own connect, so only the last is kept.
		for range tripsEach {
			began = time.Now()
			if err := roundTrip(conn); err != nil {
				return err
			}
		}
		trips = append(trips, microsecondsSince(began))
		_ = conn.Close()
	}
	text, _ := json.Marshal(timings{harness.Median(connects), harness.Median(trips)}) // they are finite
	if err := os.WriteFile("timings.json", text, 0o600); err != nil {
		return err
	}
	for {
		time.Sleep(time.Hour)
	}
}

func roundTrip(conn net.Conn) error {
	one := []byte{1}
	if _, err := conn.Write(one); err != nil {
		return err
	}
	_, err := conn.Read(one)
	return err
}

func microsecondsSince(t time.Time) float64 {
	return float64(time.Since(t)) / float64(time.Microsecond)
}
