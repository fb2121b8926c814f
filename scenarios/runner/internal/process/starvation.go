package process

import (
	"fmt"
	"os"
	"time"
)

// Starvation takes a while to show, and reading every thread's figures more often would add to it.
const starvationInterval = 250 * time.Millisecond

// WatchStarvation reports each stretch of time in which the program was short of CPU because others had it, until
// the program exits. It reads Linux's scheduler figures, and elsewhere reports nothing.
func (p *Process) WatchStarvation(starved func(from, to time.Time)) {
	p.watchStarvation(readThreads(p.cmd.Process.Pid), starved)
}

func (p *Process) watchStarvation(before threads, starved func(from, to time.Time)) {
	ticker := time.NewTicker(starvationInterval)
	defer ticker.Stop()
	for from := time.Now(); ; {
		select {
		case <-ticker.C:
		case <-p.exited:
			return
		}
		to, after := time.Now(), readThreads(p.cmd.Process.Pid)
		if after.starvedSince(before, to.Sub(from)) {
			starved(from, to)
		}
		from, before = to, after
	}
}

// threadTime is how long a thread has run, and how long it has been ready to run without a CPU.
type threadTime struct{ ran, waited time.Duration }

// threads are keyed by their folder in /proc.
type threads map[string]threadTime

// readThreads covers a process and its descendants. A thread that ends meanwhile is left out.
func readThreads(root int) threads {
	all := threads{}
	for _, pid := range descendants(root) {
		for _, folder := range threadFolders(pid) {
			var t threadTime
			figures, _ := os.ReadFile(folder + "/schedstat")
			if _, err := fmt.Sscan(string(figures), &t.ran, &t.waited); err == nil {
				all[folder] = t
			}
		}
	}
	return all
}

// starvedSince is false for a program that had most of a core: its threads may be waiting for each other.
func (after threads) starvedSince(before threads, elapsed time.Duration) bool {
	var ran, longestWait time.Duration
	for folder, now := range after {
		ran += now.ran - before[folder].ran
		longestWait = max(longestWait, now.waited-before[folder].waited)
	}
	return longestWait >= elapsed/2 && ran < elapsed*3/4
}
