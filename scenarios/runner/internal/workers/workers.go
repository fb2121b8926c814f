// Package workers finds which process of a local service owns a socket. It reads Linux's /proc.
package workers

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// A search delays a new connection by some microseconds for each descriptor, so it gives up after this many.
	maxSearch = 2000
	// Searches take at most a tenth of the time, apart from a burst. It is time on the clock and not on a CPU,
	// since other connections wait meanwhile. Past that, a connection's owner stays unknown.
	searchTimePerSecond, searchBurst = 100 * time.Millisecond, 250 * time.Millisecond
	// nearby is how many descriptors are tried before a search, in each process.
	nearby = 4
	// The processes are listed again only after this many times what listing took, up to maxListAge.
	listRest   = 50
	maxListAge = 250 * time.Millisecond
)

// Worker is a process of a service.
type Worker struct {
	Service string
	PID     int
}

// place is where a process has a socket open.
type place struct {
	Worker
	descriptor int
}

// Finder is safe for concurrent use.
type Finder struct {
	// searching is held for a search, so that one serves a whole burst of connections. It guards budget and sockets.
	searching sync.Mutex
	budget    *rate.Limiter
	// sockets are those that the latest search saw, by the text of their links.
	sockets map[string]place

	mu       sync.Mutex
	services map[string]func() []int
	// known has the descriptor at which each process last had a socket. It is replaced, never changed.
	known     map[Worker]int
	listAfter time.Time
}

// NewFinder returns a Finder that knows no service.
func NewFinder() *Finder {
	return &Finder{budget: rate.NewLimiter(rate.Limit(searchTimePerSecond), int(searchBurst)), services: map[string]func() []int{}}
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
	// A new socket gets the lowest free descriptor, which is usually that of the last one, or just above it.
	for offset := range nearby {
		for worker, last := range known {
			if at := (place{worker, last + offset}); last > 0 && at.link() == link {
				f.remember(at)
				return worker, true
			}
		}
	}
	at, found := f.search(link)
	if found {
		f.remember(at)
	}
	return at.Worker, found
}

func (f *Finder) search(link string) (at place, found bool) {
	f.searching.Lock()
	defer f.searching.Unlock()
	if _, seen := f.sockets[link]; !seen && f.budget.Tokens() > 0 {
		began := time.Now()
		f.sockets = openDescriptors(f.list())
		f.budget.ReserveN(time.Now(), int(min(time.Since(began), searchBurst)))
	}
	at, found = f.sockets[link]
	return at, found
}

func openDescriptors(workers map[Worker]int) map[string]place {
	if len(workers) < 2 {
		return nil
	}
	open := map[string]place{}
	left := maxSearch
	for worker := range workers {
		for _, descriptor := range descriptors(worker.PID, left) {
			at := place{worker, descriptor}
			open[at.link()] = at
			left--
		}
		if left == 0 {
			break
		}
	}
	return open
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

func (f *Finder) remember(at place) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if last, listed := f.known[at.Worker]; listed && last != at.descriptor {
		f.known = maps.Clone(f.known)
		f.known[at.Worker] = at.descriptor
	}
}

// link is empty if nothing is open there.
func (at place) link() string {
	target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", at.PID, at.descriptor))
	return target
}

func descriptors(pid, limit int) []int {
	folder, err := os.Open(fmt.Sprintf("/proc/%d/fd", pid))
	if err != nil {
		return nil // It has ended, or belongs to another user.
	}
	defer folder.Close()
	names, _ := folder.Readdirnames(limit)
	numbers := make([]int, len(names))
	for i, name := range names {
		numbers[i], _ = strconv.Atoi(name)
	}
	return numbers
}
