//go:build linux

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// The fields of /proc/PID/stat that follow the command's name.
const (
	parentField = 1
	userField   = 11
	systemField = 12
	rssField    = 21
	tick        = 10 * time.Millisecond
)

// Usage is the processor time so far, and the resident memory in bytes.
type Usage struct {
	CPU time.Duration
	RSS int
}

// Usage adds up the process and its children, such as nginx's workers.
func (p *Process) Usage() (total Usage) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is valid
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			continue // it has ended
		}
		fields := strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:]))
		number := func(field int) int {
			n, _ := strconv.Atoi(fields[field])
			return n
		}
		if file == fmt.Sprintf("/proc/%d/stat", p.pid) || number(parentField) == p.pid {
			total.CPU += time.Duration(number(userField)+number(systemField)) * tick
			total.RSS += number(rssField) * os.Getpagesize()
		}
	}
	return total
}
