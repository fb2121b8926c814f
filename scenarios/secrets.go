package scenarios

import (
	"net/url"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios/internal/secret"
	"github.com/chaos/chaos/scenarios/internal/subst"
	"github.com/chaos/chaos/scenarios/internal/tree"
)

// findSecrets lists the secrets in a tree whose substitutions are made, and in the values that went into it.
func (e *expansion) findSecrets(root *tree.Node) []string {
	var all []string
	for path, n := range root.Walk() {
		found := secretsIn(path, n)
		// What was substituted into a secret, as the token in "t=${env.A}", is secret alone too.
		for _, text := range e.substituted[n.Pos] {
			if secret.Plausible(text) && slices.ContainsFunc(found, func(s string) bool { return strings.Contains(s, text) }) {
				found = append(found, text)
			}
		}
		e.secretsAt[n.Pos] = append(e.secretsAt[n.Pos], found...)
		all = append(all, found...)
	}
	for key, text := range e.used {
		all = append(all, secret.Find(settingName(key), text)...)
	}
	for name := range e.capturedIn {
		text, _ := e.given("var." + name)
		all = append(all, secret.Find(name, text)...)
	}
	for _, s := range all {
		if decoded, err := url.PathUnescape(s); err == nil && secret.Plausible(decoded) {
			all = append(all, decoded)
		}
	}
	return secret.Tidy(all)
}

// settingName is the NAME of env.NAME or var.NAME.
func settingName(key string) string {
	_, name, _ := strings.Cut(key, ".")
	return name
}

// secretsIn passes over made-up answers and the texts that checks look for: hiding those would change verdicts.
func secretsIn(path []string, n *tree.Node) []string {
	if n.Kind != tree.Scalar || len(path) == 0 {
		return nil
	}
	switch path[0] {
	case "name":
		return nil
	case "proxies":
		if under(path[min(2, len(path)):], "stub") {
			return nil
		}
	case "setup":
		if under(path, "capture") {
			return nil
		}
	case "phases":
		if !under(path, "headers", "url", "command", "run", "undo") || under(path, "error") {
			return nil
		}
	}
	return secret.Find(n.Key, n.Text)
}

func under(path []string, keys ...string) bool {
	return slices.ContainsFunc(path, func(key string) bool { return slices.Contains(keys, key) })
}

// maskedSource returns the text of a tree without its literal secrets, keeping the lines if it came of one file.
func maskedSource(root *tree.Node, e *expansion, secrets []string, oneFile bool) ([]byte, error) {
	masked := root.Clone()
	everySecret := secret.Hider(secrets)
	var edits []tree.Edit
	for path, n := range masked.Walk() {
		text := mask(n.Text, secret.Hider(slices.Concat(e.secretsAt[n.Pos], secretsIn(path, n))))
		// Elsewhere a password that is also a name, as postgres often is, must stay.
		if under(path, "vars", "env", "files", "body", "command", "run", "undo") {
			text = mask(text, everySecret)
		}
		if n.Kind == tree.Scalar && text != n.Text {
			edits = append(edits, tree.Edit{Pos: n.Pos, Old: n.Text, New: text})
			n.Text = text
		}
	}
	if oneFile {
		lines := tree.Rewrite(root.File.Lines, edits)
		for i, line := range lines {
			if start := strings.Index(" "+line, " #"); start >= 0 {
				lines[i] = line[:start] + secret.Blot(everySecret.Replace(line[start:]), nil)
			}
		}
		text := []byte(strings.Join(lines, "\n"))
		if again := tree.Read(&tree.File{}, text, &tree.Problems{}); again != nil && again.Equal(masked) {
			return text, nil
		}
	}
	return masked.Encode()
}

func mask(text string, hider *strings.Replacer) string {
	return subst.MapLiterals(text, func(name, literal string) string {
		// A default is there even when it is not used.
		if name != "" {
			literal = secret.Hider(secret.Find(settingName(name), literal)).Replace(literal)
		}
		return hider.Replace(literal)
	})
}
