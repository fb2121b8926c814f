// Package format writes figures for people.
package format

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Duration writes a duration with about three digits.
func Duration(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(10 * time.Millisecond).String()
	case d >= 10*time.Millisecond:
		return d.Round(time.Millisecond).String()
	}
	return Number(math.Round(float64(max(d, 0))/1e5)/10) + "ms"
}

// Range writes "500ms to 510ms", or one duration if both read the same.
func Range(low, high time.Duration) string {
	if Duration(low) == Duration(high) {
		return Duration(low)
	}
	return Duration(low) + " to " + Duration(high)
}

// Number writes at most two decimals.
func Number(v float64) string { return strconv.FormatFloat(math.Round(v*100)/100, 'f', -1, 64) }

// Percent rounds down, so that a share short of the whole never reads as 100%.
func Percent(share float64) string { return Number(math.Floor(share*1e4+1e-6)/100) + "%" }

// Count writes "1 call" or "2 calls".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Quote writes the start of a foreign text on one line, without control characters.
func Quote(text string) string {
	const most = 100
	runes := []rune(strings.Join(strings.Fields(text[:min(len(text), 20*most)]), " "))
	if len(runes) > most {
		runes = append(runes[:most], '…')
	}
	if short := string(runes); strings.Contains(short, `"`) && strconv.CanBackquote(short) {
		return "`" + short + "`"
	}
	return strconv.Quote(string(runes))
}

// List writes "a, b and c", and cuts a long list short.
func List(items []string) string {
	const most = 5
	switch {
	case len(items) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most-1], ", "), len(items)-most+1)
	case len(items) > 1:
		return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
	}
	return strings.Join(items, "")
}
