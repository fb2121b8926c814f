// Package exectest starts programs beside a test, to show what child processes do to its sockets.
package exectest

import (
	"os/exec"
	"sync"
	"testing"
)

// KeepStartingPrograms does so until the test ends. Each child has, for a moment, a copy of every open socket.
func KeepStartingPrograms(t testing.TB) {
	var starting sync.WaitGroup
	t.Cleanup(starting.Wait)
	starting.Go(func() {
		for t.Context().Err() == nil {
			if err := exec.Command("true").Run(); err != nil {
				t.Error(err)
				return
			}
		}
	})
}
