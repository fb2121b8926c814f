// Package secret tells credentials from other text, by the names that they stand under and by their shape.
package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Mask stands in for a secret. It is a bare word, so that it fits in YAML, URLs and commands alike.
const Mask = "REDACTED"

// minLength keeps flags and counts, which occur all over a log, from being taken for secrets.
const minLength = 4

var (
	scheme     = regexp.MustCompile(`(?i)^(bearer|basic|token|digest|apikey) +`)
	assignment = regexp.MustCompile(`(?i)([\w-]+)["']?(?:=|: +|:["'])["']?(?:(?:bearer|basic|token) +)?`)
	bareValue  = regexp.MustCompile(`^[^\s"'&;,{}\\]+`)
	shapes     = regexp.MustCompile(`://[^\s/:@]*:([^\s/"']+)@|\b[Bb]earer +([\w.~+/=-]{8,})|[?&]key=([^\s&"']+)|hooks\.slack\.com/services/([\w/]+)`)
)

// Find returns the secrets in a value that stands under a name, which may be empty.
func Find(name, value string) []string {
	var found []string
	// A URL under a name such as "auth" is an address. What is secret in it is found below.
	if IsName(name) && !strings.Contains(value, "://") {
		found = append(found, scheme.ReplaceAllString(strings.TrimSpace(value), ""))
		if strings.Contains(strings.ToLower(name), "cookie") {
			for cookie := range strings.SplitSeq(value, ";") {
				if _, content, _ := strings.Cut(cookie, "="); len(content) >= 2*minLength {
					found = append(found, strings.TrimSpace(content))
				}
			}
		}
	}
	if strings.ContainsAny(value, ":=/ ") {
		found = append(found, embedded(value)...)
	}
	return slices.DeleteFunc(found, func(s string) bool { return !Plausible(s) })
}

// embedded finds secrets by the text around them, as in a URL, a command or a configuration file.
func embedded(value string) []string {
	var found []string
	for _, match := range shapes.FindAllStringSubmatch(value, -1) {
		found = append(found, cmp.Or(match[1:]...))
	}
	for _, match := range assignment.FindAllStringSubmatchIndex(value, -1) {
		if IsName(value[match[2]:match[3]]) {
			content := bareValue.FindString(value[match[1]:min(len(value), match[1]+8192)])
			if !strings.HasPrefix(content, "$") && !strings.Contains(content, "://") {
				found = append(found, content)
			}
		}
	}
	return found
}

// Plausible reports whether a value could be a secret at all.
func Plausible(value string) bool {
	_, notBool := strconv.ParseBool(value)
	return len(value) >= minLength && notBool != nil && value != Mask && !strings.Contains(value, "${")
}

// Tidy drops repeats and puts the longest first, so that replacing them in order leaves no part of one behind.
func Tidy(secrets []string) []string {
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(secrets)
}

// Hider puts [Mask] in place of the secrets in a text, which may have quoted them.
func Hider(secrets []string) *strings.Replacer {
	var pairs []string
	for _, s := range Tidy(slices.Clone(secrets)) {
		quoted := strconv.Quote(s)
		pairs = append(pairs, quoted[1:len(quoted)-1], Mask, s, Mask)
	}
	return strings.NewReplacer(pairs...)
}

// Blot stars out the secrets in a line of a file, and any others that it seems to hold, keeping its columns.
func Blot(line string, secrets []string) string {
	for _, s := range Tidy(append(Find("", line), secrets...)) {
		line = strings.ReplaceAll(line, s, strings.Repeat("*", utf8.RuneCountInString(s)))
	}
	return line
}
