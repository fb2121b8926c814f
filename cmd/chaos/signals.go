package main

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/chaos/chaos/scenarios/runner"
)

// exiting is taken by whoever ends the process. KillAll unblocks the run, which could otherwise end it first, with
// processes still to be killed.
var exiting sync.Mutex

// handleSignals calls interrupt on the first Ctrl-C, SIGTERM or hang-up. The second ends the process.
func handleSignals(interrupt func(), stderr *output) {
	// By default a write to a closed pipe kills the process, which would leave faults and services behind.
	// Ignoring the signal instead would be inherited by the services.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		interrupt()
		for <-signals == syscall.SIGHUP { // a closing terminal sends it twice
			continue
		}
		exiting.Lock()
		runner.KillAll()
		fmt.Fprintln(stderr, "\nchaos: interrupted again; quitting without reports, and without waiting for undo commands")
		_ = stderr.Flush()
		os.Exit(exitInterrupted)
	}()
}
