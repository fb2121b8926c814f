package main

import (
	"os"
	"sync/atomic"
)

// watchedWriter remembers the first failed write, so that commands may print without checking each one.
// It keeps the file's Fd, by which views recognise a terminal.
type watchedWriter struct {
	*os.File
	failure atomic.Pointer[error]
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.File.Write(p)
	if err != nil {
		w.failure.CompareAndSwap(nil, &err)
	}
	return n, err
}

// WriteString hides the file's own, which would go unwatched.
func (w *watchedWriter) WriteString(s string) (int, error) { return w.Write([]byte(s)) }

// Err returns the first error of a write.
func (w *watchedWriter) Err() error {
	if err := w.failure.Load(); err != nil {
		return *err
	}
	return nil
}
