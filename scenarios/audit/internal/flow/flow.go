// Package flow writes YAML on one line, as people write the faults and checks of a scenario.
package flow

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	plain = regexp.MustCompile(`^(\.\.?/|[A-Za-z_/])[\w./-]*( [\w./%-]+)*$`)
	// reserved are the words that YAML does not read as text.
	reserved = regexp.MustCompile(`^(?i:null|true|false)$`)
)

// Quote makes text a scalar that stays that text, inside braces too, and is not substituted.
func Quote(text string) string {
	if plain.MatchString(text) && !reserved.MatchString(text) {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

// Mapping joins the entries that are not empty.
func Mapping(entries ...string) string {
	return "{" + strings.Join(slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return entry == "" }), ", ") + "}"
}

// Entry is a key and its value, which must be YAML already.
func Entry[T any](key string, value T) string { return fmt.Sprintf("%s: %v", key, value) }

// Hang is the effect of the fault that holds calls, which a gate also turns into a latency.
const Hang = "hang: true"

// With adds an entry to a mapping that has some.
func With(mapping, entry string) string { return strings.TrimSuffix(mapping, "}") + ", " + entry + "}" }
