package tree

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"
)

func read(text string) (*Node, error) {
	var problems Problems
	root := Read(&File{Path: "s.yaml"}, []byte(text), &problems)
	return root, problems.Err(nil)
}

func mustRead(t *testing.T, text string) *Node {
	t.Helper()
	root, err := read(text)
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func wantSame(t *testing.T, got *Node, want string) {
	t.Helper()
	if !got.Equal(mustRead(t, want)) {
		text, _ := got.Encode()
		t.Errorf("got\n%swant %s", text, want)
	}
}

func TestNodesKeepTheirPlaceAndSpelling(t *testing.T) {
	root := mustRead(t, "é: {n: 1.50, s: '007'}\nlist:\n  - a\n  - ~\n")
	var got []string
	for path, n := range root.Walk() {
		if n.Children == nil {
			got = append(got, fmt.Sprintf("%s %d:%d %s %v", strings.Join(path, "."), n.Line, n.Column, n.Text, n.Plain))
		}
	}
	if want := "é.n 1:8 1.50 true|é.s 1:17 007 false|list 3:5 a true|list 4:5 ~ false"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
	if rest := root.Get("é").Get("s").Rest(); rest != "'007'}" {
		t.Errorf("the rest of the line is %q", rest)
	}
}

func TestFilesAsEditorsSaveThemReadAlike(t *testing.T) {
	const clean = "a: é\nb: [1]\n"
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(clean)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for _, text := range []string{"\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), string(wide), "---\n" + clean + "---\n"} {
		wantSame(t, mustRead(t, text), clean)
	}
}

func TestWrittenKeysWinOverMergedOnesAndEarlierOverLater(t *testing.T) {
	root := mustRead(t, "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}")
	wantSame(t, root, "{a: {x: 1, y: 1}, b: {y: 2, z: 2}, c: {y: 1, z: 2, x: 3}}")
}

func TestMergeJoinsMappingsAndReplacesTheRest(t *testing.T) {
	const text = "{m: {a: 1, b: 1}, list: [1, 2], kept: 1}"
	base := mustRead(t, text)
	wantSame(t, Merge(base, mustRead(t, "{new: 2, list: [3], m: {b: 2}}")), "{m: {a: 1, b: 2}, list: [3], kept: 1, new: 2}")
	wantSame(t, base, text)
}

func TestProblemsNameThePlaceAndTheCause(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 8 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	for text, want := range map[string]string{
		"# nothing":                        "s.yaml: the file is empty",
		"a: 1\n---\nb: 2":                  "s.yaml:2:1: a second document",
		"a: 1\na: 2":                       `s.yaml:2:1: duplicate key "a"; it is already on line 1`,
		"a:\n\tb: 1":                       "s.yaml:2:1: YAML cannot be indented with tabs",
		"a: 1\nb: {url: ${env.A}}":         "s.yaml:2:10: inside braces or brackets, a value with ${…} needs quotes",
		"a: {p: 0,5}":                      "s.yaml:1:8: 0,5 has a comma",
		"a: ! grep x":                      "s.yaml:1:4: YAML reads a leading !",
		"a: &a [*a]":                       "nested deeper than the limit",
		bomb:                               "passes the limit of 100000 values",
		strings.Repeat("#", MaxFileSize+1): "larger than the limit of 1 MiB",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %s", text, err, want)
		}
	}
}

func TestAQuotedLineShowsNoSecretsOrControlsAndKeepsItsCaret(t *testing.T) {
	file := &File{Path: "s.yaml", Lines: []string{"a: [hunter2, --token, abcd, \x1b, x]"}}
	var problems Problems
	problems.Add(Pos{file, 1, 32}, "hunter2 is wrong")
	problems.Add(Pos{file, 1, 32}, "hunter2 is wrong")
	want := "s.yaml:1:32: REDACTED is wrong\n" +
		"    1 | a: [*******, --token, ****, \ufffd, x]\n" +
		"      |                                ^"
	if got := problems.Err([]string{"hunter2"}).Error(); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestProblemsComeInOrderAndStopAtTheLimit(t *testing.T) {
	file := &File{Path: "s.yaml"}
	var problems Problems
	for line := MaxProblems + 1; line > 0; line-- {
		problems.Add(Pos{file, line, 1}, "on %d", line)
	}
	lines := strings.Split(problems.Err(nil).Error(), "\n")
	if !problems.Full() || len(lines) != MaxProblems+1 || lines[0] != "s.yaml: on 2" || lines[MaxProblems] != "stopped after 100 problems" {
		t.Errorf("got %q", lines)
	}
}

func TestClosest(t *testing.T) {
	choices := []string{"latency", "max_attempts", "for", "expect"}
	for word, want := range map[string]string{"latancy": "latency", "maxAttempts": "max_attempts", "fro": "for", "expectations": "expect", "hang": "", "x": ""} {
		if got := Closest(word, choices); got != want {
			t.Errorf("%s: got %q, want %q", word, got, want)
		}
	}
}

func TestEncodedTextReadsBackTheSame(t *testing.T) {
	root := mustRead(t, "a: [1, '1', 'null', ~, \"x: y\\n\"]\n'<<': {\"two\\nlines\": '# no comment'}")
	text, err := root.Encode()
	if err != nil {
		t.Fatal(err)
	}
	wantSame(t, root, string(text))
}

func TestRewriteChangesOnlyTheEditedScalars(t *testing.T) {
	root := mustRead(t, "a: {old: old, c: old} # old\nd: |\n  one\n  old\n")
	var edits []Edit
	for _, n := range []*Node{root.Get("a").Get("old"), root.Get("a").Get("c"), root.Get("d")} {
		edits = append(edits, Edit{n.Pos, n.Text, strings.ReplaceAll(n.Text, "old", "newer")})
	}
	if got := strings.Join(Rewrite(root.File.Lines, edits), "\n"); got != "a: {old: newer, c: newer} # old\nd: |\n  one\n  newer\n" {
		t.Errorf("got %q", got)
	}
}
