// Package display words figures and foreign text for people.
package display

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/chaos/chaos/faultproxy/secret"
)

// Clean makes text from scenarios and targets harmless. It drops terminal escape sequences, and spells out
// other control characters, except for line feeds and tabs.
func Clean(text string) string {
	var b strings.Builder
	for _, r := range ansi.Strip(strings.ToValidUTF8(strings.ReplaceAll(text, "\r\n", "\n"), "\uFFFD")) {
		plain := ' ' <= r && r <= '~' || r == '\n' || r == '\t'
		if !plain && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Line is Clean text on one line.
func Line(text string) string { return strings.Join(strings.Fields(Clean(text)), " ") }

var leadingColons = regexp.MustCompile(`(?m)^([\s\pZ]*):(:)`)

// Defuse breaks up what GitHub Actions would read from a log as a workflow command.
// Apply it last, since wrapping can bring text to the start of a line.
func Defuse(text string) string {
	if strings.Contains(text, "::") { // The pattern is slow on a service's flood of output.
		text = leadingColons.ReplaceAllString(text, "$1: $2")
	}
	return strings.ReplaceAll(text, "##[", "## [")
}

// Shorten cuts text to at most limit characters, ending it with an ellipsis if any were cut.
func Shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:max(limit-1, 0)]) + "…"
	}
	return text
}

// Duration has two or three significant digits, as in "0.4ms", "612ms", "5.2s" and "2m10s".
func Duration(d time.Duration) string {
	switch size := d.Abs(); {
	case size == 0:
		return "0s"
	case size < 10*time.Millisecond:
		return fmt.Sprintf("%.2gms", Millis(d))
	case size < time.Second:
		return d.Round(time.Millisecond).String()
	case size < time.Minute:
		return d.Round(100 * time.Millisecond).String()
	default:
		return d.Round(time.Second).String()
	}
}

// Millis gives d in milliseconds, to the microsecond.
func Millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// FromMillis is the inverse of Millis.
func FromMillis(ms float64) time.Duration { return time.Duration(ms * float64(time.Millisecond)) }

// Count joins a number and a noun with a regular plural, as in "1 call" and "12 calls".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Rate words events per second, with a decimal where they are few.
func Rate(perSecond float64) string {
	if perSecond >= 10 {
		return fmt.Sprintf("%.0f/s", perSecond)
	}
	return fmt.Sprintf("%.2g/s", perSecond)
}

var shellSafe = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// Command joins arguments so that a POSIX shell reads them back unchanged.
func Command(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if !shellSafe.MatchString(arg) {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// Mask stands for a secret, as it does in a history.
const Mask = secret.Mask

// Redact masks these secrets in text, and any others that it shows.
func Redact(text string, secrets []string) string { return secret.NewMasker(secrets).Hide("", text) }
