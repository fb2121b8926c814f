package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

const workerVariable = "TARGET_WORKER"

func isWorker() bool { return os.Getenv(workerVariable) != "" }

// superviseWorkers runs copies of this program, and returns when one of them ends.
func superviseWorkers(count int) error {
	ended := make(chan error, count)
	for range count {
		worker := exec.Command(os.Args[0], os.Args[1:]...)
		worker.Env = append(os.Environ(), workerVariable+"=1")
		worker.Stdout, worker.Stderr = os.Stdout, os.Stderr
		go func() { ended <- worker.Run() }()
	}
	return fmt.Errorf("a worker ended: %w", <-ended)
}

// serveAsWorker shares the port with the other workers. Like a server behind nginx it takes one request on a
// connection, so the kernel spreads requests over all of them.
func serveAsWorker(address string, handler http.Handler) error {
	config := net.ListenConfig{Control: sharePort}
	listener, err := config.Listen(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler}
	server.SetKeepAlivesEnabled(false)
	return server.Serve(listener)
}

func sharePort(_, _ string, socket syscall.RawConn) error {
	var optionErr error
	err := socket.Control(func(fd uintptr) { optionErr = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_REUSEPORT, 1) })
	return errors.Join(err, optionErr)
}
