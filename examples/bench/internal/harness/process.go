//go:build linux

package harness

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// startPatience lets a database server create its files on a busy machine.
const startPatience = time.Minute

// Program is a proxy or an upstream.
type Program struct {
	Name string
	// Command returns the arguments, and the text that they expect in the file p.Config.
	Command func(p *Process) (args []string, config string)
	// Controlled means that it serves an API at Control, which opens after Addr does.
	Controlled bool
}

// Process is a running program.
type Process struct {
	Name                    string
	Addr, Control, Upstream string
	// Dir is a folder of its own that any user may write to, and Config a file in it.
	Dir, Config string
	Stop        func()
	pid         int
}

// Port is that of Addr.
func (p *Process) Port() string { return p.Addr[strings.LastIndexByte(p.Addr, ':')+1:] }

// AsUpstream starts the program with no upstream of its own.
func (program Program) AsUpstream(b *Bench) (*Process, error) { return b.Start(program, "") }

// Start returns once the program takes connections.
func (b *Bench) Start(program Program, upstream string) (*Process, error) {
	p, err := b.newProcess(program.Name, upstream)
	if err != nil {
		return nil, err
	}
	args, config := program.Command(p)
	if err := os.WriteFile(p.Config, []byte(config), 0o644); err != nil {
		return nil, err
	}
	var output strings.Builder
	ctx, cancel := context.WithCancel(b.Context)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Stderr, cmd.WaitDelay = &output, 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if err := cmd.Start(); err != nil {
		cancel()
		return nil, fmt.Errorf("starting %s: %w", p.Name, err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // its output tells more than its exit code
	}()
	p.pid, p.Stop = cmd.Process.Pid, func() {
		cancel()
		<-exited
	}
	ready := p.Addr
	if program.Controlled {
		ready = p.Control
	}
	if err := awaitPort(ready, exited); err != nil {
		p.Stop()
		return nil, fmt.Errorf("starting %s: %w\n%s", p.Name, err, &output)
	}
	return p, nil
}

func (b *Bench) newProcess(name, upstream string) (*Process, error) {
	dir, err := os.MkdirTemp(b.Dir, "")
	if err != nil {
		return nil, err
	}
	p := &Process{Name: name, Upstream: upstream, Dir: dir, Config: filepath.Join(dir, "config")}
	for _, addr := range []*string{&p.Addr, &p.Control} {
		port, err := b.ports.Reserve("127.0.0.1")
		if err != nil {
			return nil, err
		}
		*addr = "127.0.0.1:" + port
	}
	return p, os.Chmod(dir, 0o777)
}

func awaitPort(addr string, exited <-chan struct{}) error {
	for timeout := time.After(startPatience); ; {
		conn, err := net.Dial("tcp", addr)
		if err == nil {
			return conn.Close()
		}
		select {
		case <-time.After(10 * time.Millisecond):
		case <-exited:
			return err
		case <-timeout:
			return err
		}
	}
}
