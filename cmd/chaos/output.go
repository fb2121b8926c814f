package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"
)

const (
	// Beyond maxBacklog a write waits for the reader, so that a history sent to a slow one is not held in memory twice.
	maxBacklog = 64 << 20
	// Beyond maxEchoBacklog the services' lines are left out, which keeps room for chaos's own.
	maxEchoBacklog = 16 << 20
	// outputChunk is small enough that a slow reader is seen to make progress.
	outputChunk = 4 << 10
	// readerPatience is how long a reader may take no output, once chaos has been told to end.
	readerPatience = time.Second
)

var errReaderStuck = errors.New("its reader had stopped reading")

// output queues what is written to a file, so that a reader that pauses holds up no service, fault or report.
// It remembers the first failure, so that commands may print without checking each write.
type output struct {
	file *os.File
	// interrupted limits all waits to readerPatience.
	interrupted context.Context

	mu      sync.Mutex
	backlog bytes.Buffer
	writing bool
	err     error
	// progress is closed and replaced whenever a chunk has been written.
	progress chan struct{}
}

// newOutputs returns the same output twice where both streams go to one place, which keeps their lines in order.
func newOutputs(interrupted context.Context) (stdout, stderr *output) {
	stdout = &output{file: os.Stdout, interrupted: interrupted, progress: make(chan struct{})}
	outInfo, _ := os.Stdout.Stat()
	errInfo, _ := os.Stderr.Stat()
	if os.SameFile(outInfo, errInfo) {
		return stdout, stdout
	}
	return stdout, &output{file: os.Stderr, interrupted: interrupted, progress: make(chan struct{})}
}

// Fd lets views recognise a terminal.
func (o *output) Fd() uintptr { return o.file.Fd() }

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.awaitReader(func() bool { return o.backlog.Len() < maxBacklog })
	if o.err != nil {
		return 0, o.err
	}
	o.backlog.Write(p)
	if !o.writing {
		o.writing = true
		go o.drain()
	}
	return len(p), nil
}

func (o *output) drain() {
	chunk := make([]byte, outputChunk)
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.backlog.Len() > 0 && o.err == nil {
		n, _ := o.backlog.Read(chunk)
		o.mu.Unlock()
		_, err := o.file.Write(chunk[:n])
		o.mu.Lock()
		if err != nil {
			o.err = err
		}
		close(o.progress)
		o.progress = make(chan struct{})
	}
	o.writing = false
}

// Flush waits until everything is written, and returns the first failure.
func (o *output) Flush() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.awaitReader(func() bool { return !o.writing })
	return o.err
}

// awaitReader is called with the mutex held, and lets go of it while it waits.
func (o *output) awaitReader(enough func() bool) {
	for !enough() && o.err == nil {
		progress := o.progress
		o.mu.Unlock()
		stuck := o.staysStuck(progress)
		o.mu.Lock()
		if stuck {
			o.err = errReaderStuck
		}
	}
}

func (o *output) staysStuck(progress <-chan struct{}) bool {
	select {
	case <-progress:
		return false
	case <-o.interrupted.Done():
	}
	select {
	case <-progress:
		return false
	case <-time.After(readerPatience):
		return true
	}
}

func farBehind(w io.Writer) bool {
	o, queued := w.(*output)
	if !queued {
		return false
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.backlog.Len() > maxEchoBacklog
}

// echo passes the services' lines on to a view, or leaves them out while the reader is far behind.
type echo struct {
	view io.Writer
	// outputs are where the view may write.
	outputs []io.Writer

	mu      sync.Mutex
	omitted int
}

func newEcho(cmd *cobra.Command, view io.Writer) *echo {
	return &echo{view: view, outputs: []io.Writer{cmd.OutOrStdout(), cmd.ErrOrStderr()}}
}

func (e *echo) Write(line []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if slices.ContainsFunc(e.outputs, farBehind) {
		e.omitted++
		return len(line), nil
	}
	e.reportOmitted()
	return e.view.Write(line)
}

// Close tells of lines that were left out at the end.
func (e *echo) Close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.reportOmitted()
}

func (e *echo) reportOmitted() {
	if e.omitted > 0 {
		fmt.Fprintf(e.view, "chaos: %d lines of the services' output are left out here, because they came faster than they were read\n", e.omitted)
		e.omitted = 0
	}
}
