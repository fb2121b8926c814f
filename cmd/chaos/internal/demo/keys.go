package demo

import (
	"context"
	"os"

	"golang.org/x/term"
)

const ctrlC = 3

// WaitForKey waits for a byte from in, or for its end. A terminal in raw mode sends Ctrl-C as a byte and
// not a signal, so that calls interrupt.
func WaitForKey(ctx context.Context, in *os.File, interrupt func()) {
	key := make([]byte, 1)
	// MakeRaw fails on a pipe, which needs no such mode.
	if before, err := term.MakeRaw(int(in.Fd())); err == nil {
		defer term.Restore(int(in.Fd()), before) //nolint:errcheck // it fails only if the terminal has gone
		key = make([]byte, 16)                   // one key may send several bytes, as an arrow does
	}
	pressed := make(chan struct{})
	go func() {
		defer close(pressed)
		if n, _ := in.Read(key); n > 0 && key[0] == ctrlC {
			interrupt()
		}
	}()
	select {
	case <-pressed:
	case <-ctx.Done():
	}
}
