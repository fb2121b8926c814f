package tree

import (
	"regexp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// causes are the usual reasons for which a line does not parse. The first group of a pattern marks the place.
var causes = []struct {
	message, line *regexp.Regexp
	hint          string
}{
	{regexp.MustCompile(`UTF-8|Unicode`), regexp.MustCompile(`(\x{FFFD})`), "this is not UTF-8 text; save the file as UTF-8"},
	{regexp.MustCompile(`control char`), regexp.MustCompile(`([^\t\P{Cc}])`), "there is a control character here; remove it, and save the file as UTF-8"},
	{anyMessage, regexp.MustCompile(`^[ -]*(\t)`), "YAML cannot be indented with tabs; use spaces"},
	{anyMessage, noBreakSpace, "YAML does not take no-break spaces for spaces, and text copied from a web page has them; use plain ones"},
	{anyMessage, regexp.MustCompile("^(```)"), "this is a Markdown fence; remove the lines that start with ```"},
	{regexp.MustCompile(`expected ','`), regexp.MustCompile(outsideQuotes + `(\$\{)`), `inside braces or brackets, a value with ${…} needs quotes, as in {url: "${proxy.pay.url}"}`},
	{regexp.MustCompile(`expected ','`), regexp.MustCompile(outsideQuotes + `(\?)`), `inside braces or brackets, a value with ? needs quotes, as in {path: "/search?q=1"}`},
	{regexp.MustCompile(`alphabetic|unknown anchor`), regexp.MustCompile(outsideQuotes + `(\*)`), `YAML reads a leading * as an alias, and no such anchor is defined above; if it is text, quote it, as in "*.png"`},
	{regexp.MustCompile(`unknown escape|hexdecimal`), regexp.MustCompile(`(\\)`), `a backslash inside double quotes begins an escape; use single quotes, as in 'C:\app'`},
	{regexp.MustCompile(`cannot start any token`), regexp.MustCompile("[:,\\[-] +([@`%])"), "a value that starts with @, ` or % needs quotes"},
	{regexp.MustCompile(`mapping values`), regexp.MustCompile(`: .*?(:)(?: |$)`), `a value that holds ": " needs quotes; otherwise begin the key on a new line`},
	{regexp.MustCompile(`mapping values`), firstWord, "this key is indented under a line that already has a value; check the indentation, and that each colon above has a space after it"},
	{regexp.MustCompile(`expected key`), regexp.MustCompile(`: +(?:"[^"]*"|'[^']*'|\[[^\]]*\]) *([^ #])`), "text follows a closing quote or bracket; put the whole value in quotes"},
	{regexp.MustCompile(`expected key|'-' indicator`), firstWord, "this line is not indented like the others of its list or mapping"},
	{regexp.MustCompile(`expected ':'`), firstWord, "a key needs a colon and a space after it"},
	{regexp.MustCompile(`expected ','`), firstWord, "a brace or bracket is not closed, a comma is missing, or a value inside needs quotes"},
	{regexp.MustCompile(`end of stream`), regexp.MustCompile(`(["'])`), "this quote is not closed"},
}

const outsideQuotes = `^(?:[^"']|"[^"]*"|'[^']*')*?`

var (
	anyMessage   = regexp.MustCompile(``)
	noBreakSpace = regexp.MustCompile(`^ *(?:-|(?:- +)?[\w.-]+:)?(\x{A0})`)
	firstWord    = regexp.MustCompile(`(\S)`)
	parserPrefix = regexp.MustCompile(`^yaml: (line \d+: )?`)
)

func explainSyntax(file *File, err error, problems *Problems) {
	message := parserPrefix.ReplaceAllString(err.Error(), "")
	pos := Pos{file, failingLine(file, err), 1}
	// The parser takes no-break spaces for part of a key, and stumbles only further down.
	if i := slices.IndexFunc(file.Lines[:pos.Line], noBreakSpace.MatchString); i >= 0 {
		pos.Line = i + 1
	}
	line := pos.Rest()
	for _, cause := range causes {
		if match := cause.line.FindStringSubmatchIndex(line); match != nil && cause.message.MatchString(message) {
			pos.Column += utf8.RuneCountInString(line[:match[2]])
			problems.Add(pos, "%s (YAML: %s)", cause.hint, message)
			return
		}
	}
	problems.Add(pos, "this is not valid YAML: %s", message)
}

// failingLine finds the first line by which the file fails as it does in full. The parser's own line number is
// missing from some errors, and in others is that of the enclosing block.
func failingLine(file *File, failure error) int {
	return 1 + sort.Search(len(file.Lines)-1, func(i int) bool {
		_, err := parse(strings.Join(file.Lines[:i+1], "\n") + "\n")
		return err != nil && sameFailure(err, failure)
	})
}

func sameFailure(a, b error) bool {
	// These messages depend on the bytes that follow, or give the last line of the text.
	for _, unsteady := range []string{"UTF-8", "end of stream"} {
		if strings.Contains(b.Error(), unsteady) {
			return strings.Contains(a.Error(), unsteady)
		}
	}
	return a.Error() == b.Error()
}
