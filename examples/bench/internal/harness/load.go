//go:build linux

package harness

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
)

// Load is a load generator.
type Load struct {
	Command func(b *Bench, proxy *Process) []string
	// Count and Rate find, in their first group, how many calls it made in all and in a second. Failure finds
	// the signs of a call that failed.
	Count, Rate, Failure *regexp.Regexp
}

// Rows name what [Load.Take] returns, for a call that is known as noun.
func Rows(subject, noun, plural string) []Row {
	return []Row{{Name: subject + ", " + plural + "/s"}, {Name: subject + ", CPU per " + noun, Unit: " µs", Decimals: 1}}
}

// Take returns the calls a second, and the proxy's processor time for each in microseconds.
func (l Load) Take(b *Bench, proxy *Process) ([]float64, error) {
	args, before := l.Command(b, proxy), proxy.Usage()
	output, err := exec.CommandContext(b.Context, args[0], args[1:]...).CombinedOutput()
	spent := proxy.Usage().CPU - before.CPU
	count, rate := number(l.Count, output), number(l.Rate, output)
	if err != nil || count == 0 || rate == 0 || l.Failure.Match(output) {
		return nil, errors.Join(fmt.Errorf("%s: %s", args[0], output), err)
	}
	return []float64{rate, float64(spent.Microseconds()) / count}, nil
}

// Seconds is Duration as load generators take it.
func (b *Bench) Seconds() string { return strconv.Itoa(int(b.Duration.Seconds())) }

func number(pattern *regexp.Regexp, output []byte) float64 {
	match := pattern.FindSubmatch(output)
	if match == nil {
		return 0
	}
	value, _ := strconv.ParseFloat(string(match[1]), 64) // 0 is taken for a failure
	return value
}
