package main

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// starve leaves a process the descriptors that it has, and no more.
func starve(cmd *exec.Cmd) error {
	return unix.Prlimit(cmd.Process.Pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: 1024}, nil)
}

func TestProxyOutOfDescriptorsSaysSo(t *testing.T) {
	t.Parallel()
	proxy := exec.CommandContext(t.Context(), "chaos", "proxy", "--proxy", "db=0=tcp://127.0.0.1:1", "--control", "off")
	p := process{T: t}
	stdout, err := proxy.StdoutPipe()
	p.must(err)
	proxy.Stderr = proxy.Stdout
	p.must(proxy.Start())
	t.Cleanup(func() { _ = proxy.Wait() })
	output := bufio.NewReader(stdout)
	var listen, upstream string
	_, err = fmt.Fscanf(output, "proxy db %s -> %s\n", &listen, &upstream)
	p.must(err)
	p.must(starve(proxy))

	conn, err := net.Dial("tcp", listen)
	p.must(err)
	defer conn.Close()
	if line, _ := output.ReadString('\n'); !strings.Contains(line, "chaos: the proxy on "+listen+" is out of file descriptors") {
		t.Errorf("it said %q", line)
	}
}

func TestRunOutOfDescriptorsIsInconclusive(t *testing.T) {
	p := startRun(t)
	p.await("the fault", func() bool { return p.exists("done") })
	addr, err := os.ReadFile(p.path("addr"))
	p.must(err)
	p.must(starve(p.cmd))
	conn, err := net.Dial("tcp", strings.TrimSpace(string(addr)))
	p.must(err)
	defer conn.Close()
	p.expectEnd(exitInconclusive, "out of file descriptors, so calls")
}
