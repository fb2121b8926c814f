package scenarios

import (
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy/secret"
	"github.com/chaos/chaos/scenarios/internal/subst"
	"github.com/chaos/chaos/scenarios/internal/tree"
)

// maskedSource returns the text of a tree without its literal secrets, keeping the lines if it came of one file.
func maskedSource(root *tree.Node, e *expansion, secrets []string, oneFile bool) ([]byte, error) {
	masked := root.Clone()
	// What the file's run did not use, such as an x- key, has secrets of its own.
	var unused []string
	for path, n := range masked.Walk() {
		unused = append(unused, secretsIn(path, n)...)
	}
	everySecret := secret.NewMasker(slices.Concat(secrets, unused))
	var edits []tree.Edit
	for path, n := range masked.Walk() {
		if n.Kind != tree.Scalar {
			continue
		}
		masker := everySecret
		// Elsewhere a password that is also a name, as postgres often is, must stay.
		if !under(path, "vars", "env", "files", "body", "command", "run", "undo", "stop") && !strings.HasPrefix(path[0], extensionPrefix) {
			masker = secret.NewMasker(slices.Concat(e.secretsAt[n.Pos], secretsIn(path, n)))
		}
		if text := maskLiterals(n.Text, masker, mayHoldSecrets(path) && !under(path, "expect")); text != n.Text {
			edits = append(edits, tree.Edit{Pos: n.Pos, Old: n.Text, New: text})
			n.Text = text
		}
	}
	if oneFile {
		lines := tree.Rewrite(root.File.Lines, edits)
		for i, line := range lines {
			if start := strings.Index(" "+line, " #"); start >= 0 {
				lines[i] = line[:start] + everySecret.Hide("", line[start:])
			}
		}
		text := []byte(strings.Join(lines, "\n"))
		if again := tree.Read(&tree.File{}, text, &tree.Problems{}); again != nil && again.Equal(masked) {
			return text, nil
		}
	}
	return masked.Encode()
}

// maskLiterals masks the values that the masker knows. With byPlace it also masks those that are too short to be
// known, as a password of three letters in a URL.
func maskLiterals(text string, masker secret.Masker, byPlace bool) string {
	return subst.MapLiterals(text, func(name, literal string) string {
		// A default is there even when it is not used.
		if name != "" {
			literal = secret.NewMasker(secretsOfSetting(settingName(name), literal)).Hide("", literal)
		}
		return masker.Replace("", literal, func(written, known string) string {
			if known == "" && !byPlace {
				return written
			}
			return secret.Mask
		})
	})
}
