package process

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const (
	// The last lines fill about one screen, unless they are very long.
	lastLines, lastBytes = 20, 32 << 10
	// earlierErrors is enough for a crash, its cause and what a supervisor made of it.
	earlierErrors = 3
	// A longer line is data, and is not searched.
	maxLineBytes = 1000
)

// errorPatterns are tried in order: how runtimes begin a crash, and then what any log calls an error.
var errorPatterns = []*regexp.Regexp{
	regexp.MustCompile(`^(panic: |fatal error: |Exception in thread |Caused by: |Uncaught |Unhandled exception|thread .* panicked|[\w.$]*(Error|Exception)( \[\w+\])?(:|$))|FATAL|\[emerg\]`),
	regexp.MustCompile(`(?i)^\S.*\b(error|fatal|critical|failed)\b|^(error|fatal|critical|failed)\b`),
}

// excerpt is the last lines of an output, behind the latest lines above them that name an error. A stack trace or the
// noise of a shutdown often pushes those out of sight.
func excerpt(output string) string {
	lines := strings.Split(strings.TrimRight(output, "\r\n"), "\n")
	tail := tailStart(lines)
	var shown []string
	next := -1
	for _, at := range append(errorsAbove(lines, tail), tail) {
		if next >= 0 && at > next {
			shown = append(shown, fmt.Sprintf("[%d more]", at-next))
		}
		// The line after an error usually has its message or its place.
		end := min(at+2, tail)
		if at == tail {
			end = len(lines)
		}
		shown = append(shown, lines[max(at, next):end]...)
		next = end
	}
	return strings.Join(shown, "\n")
}

// tailStart keeps whole lines only, since half a secret would escape masking.
func tailStart(lines []string) int {
	start, size := len(lines), 0
	for start > max(0, len(lines)-lastLines) && size+len(lines[start-1]) <= lastBytes {
		start--
		size += len(lines[start])
	}
	return start
}

// errorsAbove finds the latest different errors before a line, in order.
func errorsAbove(lines []string, end int) []int {
	for _, pattern := range errorPatterns {
		var found []int
		for at := len(lines) - 1; at >= 0 && len(found) < earlierErrors; at-- {
			repeated := slices.ContainsFunc(found, func(later int) bool { return lines[later] == lines[at] })
			if !repeated && len(lines[at]) <= maxLineBytes && pattern.MatchString(lines[at]) {
				found = append(found, at)
			}
		}
		if len(found) > 0 {
			slices.Reverse(found)
			return slices.DeleteFunc(found, func(at int) bool { return at >= end })
		}
	}
	return nil
}
