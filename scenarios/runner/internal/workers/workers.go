// Package workers finds which process of a local service owns a socket. It reads Linux's /proc.
package workers

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// A search delays a new connection by some microseconds for each descriptor, so it gives up after this many.
	maxSearch = 2000
	// descriptorsPerSecond keeps all searches to about a tenth of a core.
	descriptorsPerSecond = 30_000
	// The processes are listed again only after this many times what listing took, up to maxListAge.
	listRest   = 50
	maxListAge = 250 * time.Millisecond
)

// Worker is a process of a service.
type Worker struct {
	Service string
	PID     int
}

// Finder is safe for concurrent use.
type Finder struct {
	budget *rate.Limiter

	mu       sync.Mutex
	services map[string]func() []int
	// known has the descriptor at which each process last had a socket. It is replaced, never changed.
	known     map[Worker]int
	listAfter time.Time
}

// NewFinder returns a Finder that knows no service.
func NewFinder() *Finder {
	return &Finder{budget: rate.NewLimiter(descriptorsPerSecond, descriptorsPerSecond), services: map[string]func() []int{}}
}

// Track says how to list the processes of a service that has just been started.
func (f *Finder) Track(service string, processes func() []int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.services[service], f.known, f.listAfter = processes, nil, time.Time{}
}

// Owner finds the process that has the socket with this inode open. It does not look while the services are one
// process in all, since there is then nothing to tell apart.
func (f *Finder) Owner(inode uint32) (owner Worker, found bool) {
	link := fmt.Sprintf("socket:[%d]", inode)
	f.mu.Lock()
	known := f.known
	f.mu.Unlock()
	// A new socket gets the lowest free descriptor, which is usually that of the last one, or the next.
	for worker, last := range known {
		for _, descriptor := range []int{last, last + 1} {
			if last > 0 && holds(worker.PID, descriptor, link) {
				f.remember(worker, descriptor)
				return worker, true
			}
		}
	}
	return f.search(link)
}

func (f *Finder) search(link string) (owner Worker, found bool) {
	known := f.list()
	if len(known) < 2 || f.budget.Tokens() <= 0 {
		return Worker{}, false
	}
	searched := 0
	defer func() { f.budget.ReserveN(time.Now(), searched) }()
	for worker := range known {
		for _, descriptor := range descriptors(worker.PID) {
			if searched == maxSearch {
				return Worker{}, false
			}
			searched++
			if holds(worker.PID, descriptor, link) {
				f.remember(worker, descriptor)
				return worker, true
			}
		}
	}
	return Worker{}, false
}

// list returns the processes, as fresh as is cheap.
func (f *Finder) list() map[Worker]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	began := time.Now()
	if began.Before(f.listAfter) {
		return f.known
	}
	listed := map[Worker]int{}
	for service, processes := range f.services {
		for _, pid := range processes() {
			worker := Worker{service, pid}
			listed[worker] = f.known[worker]
		}
	}
	f.known, f.listAfter = listed, began.Add(min(listRest*time.Since(began), maxListAge))
	return listed
}

func (f *Finder) remember(worker Worker, descriptor int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if last, listed := f.known[worker]; listed && last != descriptor {
		f.known = maps.Clone(f.known)
		f.known[worker] = descriptor
	}
}

func holds(pid, descriptor int, link string) bool {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", pid, descriptor))
	return target == link
}

// descriptors lists the highest first, since the low ones are mostly files from start-up.
func descriptors(pid int) []int {
	folder, err := os.Open(fmt.Sprintf("/proc/%d/fd", pid))
	if err != nil {
		return nil // It has ended, or belongs to another user.
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(maxSearch)
	numbers := make([]int, len(names))
	for i, name := range names {
		numbers[i], _ = strconv.Atoi(name)
	}
	slices.Reverse(numbers)
	return numbers
}
