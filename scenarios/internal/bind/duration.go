package bind

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// MaxDuration is the longest time that a file may give.
const MaxDuration = 7 * 24 * time.Hour

var (
	unitWords = strings.NewReplacer(
		"milliseconds", "ms", "millisecond", "ms", "msec", "ms",
		"seconds", "s", "second", "s", "secs", "s", "sec", "s",
		"minutes", "m", "minute", "m", "mins", "m", "min", "m",
		"hours", "h", "hour", "h", "hrs", "h", "hr", "h",
	)
	durationShape = regexp.MustCompile(`^(\d*\.?\d+(ns|us|µs|ms|s|m|h))+$`)
	splitNumber   = regexp.MustCompile(`\d[\s\p{Zs}]+\d`)
)

// ParseDuration reads a time as people type it: 300ms, 300 ms, 1m 30s, 5 seconds.
func ParseDuration(text string) (time.Duration, error) {
	compact := unitWords.Replace(strings.ToLower(strings.Join(strings.Fields(text), "")))
	d, err := time.ParseDuration(compact)
	_, notNumber := strconv.ParseFloat(compact, 64)
	switch {
	case d > MaxDuration, err != nil && durationShape.MatchString(compact):
		return 0, fmt.Errorf("%s is longer than the limit of %gh", text, MaxDuration.Hours())
	case err == nil && !splitNumber.MatchString(text):
		return d, nil
	case notNumber == nil:
		return 0, fmt.Errorf("%s needs a unit, as in %[1]ss or %[1]sms", text)
	}
	return 0, fmt.Errorf("%q is not a duration, such as 300ms, 5s or 1m30s", text)
}
