package process

import (
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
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
