package process

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chaos/chaos/scenarios"
)

func TestStarvedSince(t *testing.T) {
	const ms = time.Millisecond
	before := threads{"main": {ran: time.Second, waited: time.Minute}}
	for name, test := range map[string]struct {
		after threads
		want  bool
	}{
		"idle, after an earlier wait": {before, false},
		"brief waits":                 {threads{"main": {time.Second + 10*ms, time.Minute + 40*ms}, "worker": {10 * ms, 40 * ms}}, false},
		"others had the CPU":          {threads{"main": {time.Second + 20*ms, time.Minute + 80*ms}}, true},
		"a new thread waits":          {threads{"main": before["main"], "worker": {5 * ms, 60 * ms}}, true},
		"its own threads compete":     {threads{"main": {time.Second + 45*ms, time.Minute + 55*ms}, "worker": {45 * ms, 55 * ms}}, false},
		"gone":                        {threads{}, false},
	} {
		if got := test.after.starvedSince(before, 100*ms); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestReadThreadsFindsDescendants(t *testing.T) {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		t.Skip("skipped: this system does not list a thread's children")
	}
	child := exec.CommandContext(t.Context(), "sleep", "600")
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = child.Wait() })

	var ran time.Duration
	found := false
	for folder, thread := range readThreads(os.Getpid()) {
		ran += thread.ran
		found = found || strings.HasSuffix(folder, "/"+strconv.Itoa(child.Process.Pid))
	}
	if !found || ran == 0 {
		t.Errorf("found the child: %v; the threads ran for %v", found, ran)
	}
}

func TestACommandTellsOfItsStarvation(t *testing.T) {
	status, _ := os.ReadFile("/proc/self/status")
	allowed := regexp.MustCompile(`Cpus_allowed_list:\s*(\d+)`).FindSubmatch(status)
	if _, err := exec.LookPath("taskset"); err != nil || allowed == nil {
		t.Skip("skipped: it needs Linux and taskset")
	}
	spin := scenarios.Command{Args: []string{"taskset", "-c", string(allowed[1]), "sh", "-c", "while :; do :; done"}}
	ctx, stop := context.WithCancelCause(t.Context())
	starved := errors.New("starved")
	var rivals sync.WaitGroup
	for range 3 {
		rivals.Go(func() { _ = Run(ctx, Spec{Command: spin}) })
	}
	err := RunWithin(ctx, time.Minute, Spec{Command: spin, Starved: func(_, _ time.Time) { stop(starved) }})
	stop(nil)
	rivals.Wait()
	if !errors.Is(err, starved) {
		t.Errorf("a command that shared a CPU with three others ended with: %v", err)
	}
}
