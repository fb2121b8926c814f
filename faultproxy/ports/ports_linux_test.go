package ports_test

import (
	"net"
	"strconv"
	"testing"

	"github.com/chaos/chaos/faultproxy/internal/exectest"
	"github.com/chaos/chaos/faultproxy/ports"
)

func reserve(t *testing.T, r *ports.Reservations) string {
	port, err := r.Reserve("127.0.0.1")
	if err != nil {
		t.Fatal(err)
	}
	return port
}

func TestNeitherTheSystemNorAnotherRunGetsAReservedPort(t *testing.T) {
	const lowestThatSystemsHandOut = 32768
	given := map[int]bool{}
	for range 500 {
		var run ports.Reservations
		t.Cleanup(run.Release)
		port, _ := strconv.Atoi(reserve(t, &run))
		if given[port] || port >= lowestThatSystemsHandOut {
			t.Fatalf("got %d; given before: %v", port, given[port])
		}
		given[port] = true
	}
}

func TestAReservedPortIsFreeWhileProgramsAreBeingStarted(t *testing.T) {
	exectest.KeepStartingPrograms(t)
	for range 3000 {
		var run ports.Reservations
		listener, err := net.Listen("tcp", "127.0.0.1:"+reserve(t, &run))
		if err != nil {
			t.Fatal(err)
		}
		_ = listener.Close()
		run.Release()
	}
}
