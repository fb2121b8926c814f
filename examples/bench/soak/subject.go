package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/control"
)

// subject is a `chaos proxy` process with an HTTP/1.1, an HTTP/2 and a TCP proxy.
type subject struct {
	process  *exec.Cmd
	control  *control.Client
	upstream *http.Server
}

func startSubject() (*subject, error) {
	chaos, err := e2e.Compile("cmd/chaos")
	if err != nil {
		return nil, err
	}
	upstream, addr, err := startUpstream()
	if err != nil {
		return nil, err
	}
	args := []string{"proxy", "--control=127.0.0.1:0"}
	for _, scheme := range schemes {
		args = append(args, "--proxy="+scheme+"=127.0.0.1:0="+scheme+"://"+addr)
	}
	s := &subject{process: exec.Command(chaos, args...), upstream: upstream}
	s.process.Env, s.process.Stderr = []string{}, os.Stderr
	stdout, err := s.process.StdoutPipe()
	if err == nil {
		err = s.process.Start()
	}
	if err != nil {
		return nil, err
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if url, ok := strings.CutPrefix(lines.Text(), "control"); ok {
			s.control, err = control.NewClient(strings.TrimSpace(url), "", "")
			return s, err
		}
	}
	return nil, errors.Join(errors.New("chaos proxy did not start"), s.process.Wait())
}

func (s *subject) dumpStacks() {
	if s.process.Process.Signal(syscall.SIGQUIT) == nil {
		_ = s.process.Wait()
	}
}

func (s *subject) stop() {
	_ = s.process.Process.Kill()
	_ = s.process.Wait()
	_ = s.upstream.Close()
}

// usage is what the process holds. The heap goal is twice what the last garbage collection found alive.
type usage struct{ goroutines, descriptors, heapGoal, resident float64 }

func (u usage) String() string {
	return fmt.Sprintf("| %.0f | %.0f | %.1f MB | %.1f MB |", u.goroutines, u.descriptors, u.heapGoal/1e6, u.resident/1e6)
}

func (u usage) holdsNoMoreThan(other usage) bool {
	return u.goroutines <= other.goroutines && u.descriptors <= other.descriptors
}

func highest(a, b usage) usage {
	return usage{max(a.goroutines, b.goroutines), max(a.descriptors, b.descriptors), max(a.heapGoal, b.heapGoal), max(a.resident, b.resident)}
}

func (s *subject) measure() (u usage, err error) {
	response, err := http.Get(s.control.URL() + "/metrics")
	if err != nil {
		return u, err
	}
	defer response.Body.Close()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return u, err
	}
	for name, value := range map[string]*float64{
		"go_goroutines": &u.goroutines, "process_open_fds": &u.descriptors,
		"go_memstats_next_gc_bytes": &u.heapGoal, "process_resident_memory_bytes": &u.resident,
	} {
		series := families[name].GetMetric()
		if len(series) == 0 {
			return u, fmt.Errorf("the proxy does not report %s", name)
		}
		*value = series[0].GetGauge().GetValue()
	}
	return u, nil
}
