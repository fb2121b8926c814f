package scenarios

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/faultproxy/secret"
	"github.com/chaos/chaos/scenarios/internal/tree"
)

// shortestSecret keeps flags and counts, which occur all over a log, from being masked wherever they stand.
const shortestSecret = 4

// findSecrets lists the secrets in a tree whose substitutions are made, and in the values that went into it.
func (e *expansion) findSecrets(root *tree.Node) []string {
	var all []string
	for path, n := range root.Walk() {
		found := secretsIn(path, n)
		found = append(found, partsOf(found, e.substituted[n.Pos])...)
		e.secretsAt[n.Pos] = append(e.secretsAt[n.Pos], found...)
		all = append(all, found...)
	}
	for key, text := range e.used {
		all = append(all, secretsOfSetting(settingName(key), text)...)
	}
	for name := range e.capturedIn {
		text, _ := e.given("var." + name)
		all = append(all, secretsOfSetting(name, text)...)
	}
	for _, s := range all {
		if decoded, err := url.PathUnescape(s); err == nil && len(decoded) >= shortestSecret {
			all = append(all, decoded)
		}
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(cmp.Compare(len(b), len(a)), cmp.Compare(a, b)) })
	return slices.Compact(all)
}

// partsOf picks the values that were substituted into a secret, as the token in "t=${env.A}". They are secret alone too.
func partsOf(secrets, substituted []string) (parts []string) {
	if len(secrets) == 0 || len(substituted) == 0 {
		return nil
	}
	candidates := secret.NewMasker(slices.DeleteFunc(slices.Clone(substituted), func(s string) bool { return len(s) < shortestSecret }))
	candidates.Replace("", strings.Join(secrets, "\n"), func(_, known string) string {
		if known != "" {
			parts = append(parts, known)
		}
		return ""
	})
	return parts
}

// secretsUnder lists the secrets in the value of a header or the like, or in a text if the name is empty.
func secretsUnder(name, text string) (found []string) {
	shortest := shortestSecret
	if strings.EqualFold(name, "cookie") {
		shortest *= 2 // most cookies are settings, such as theme=dark
		found = secretsUnder("secret", text)
	}
	secret.Masker{}.Replace(name, text, func(written, _ string) string {
		if len(written) >= shortest {
			found = append(found, written)
		}
		return ""
	})
	return found
}

// secretsOfSetting differs from secretsUnder in that a variable or field named just "key" is as a rule that of a map.
func secretsOfSetting(name, text string) []string {
	if strings.EqualFold(name, "key") {
		name = ""
	}
	return secretsUnder(name, text)
}

// settingName is the NAME of env.NAME or var.NAME.
func settingName(key string) string {
	_, name, _ := strings.Cut(key, ".")
	return name
}

func secretsIn(path []string, n *tree.Node) []string {
	switch {
	case !mayHoldSecrets(path):
		return nil
	case n.Kind == tree.Scalar && under(path, "headers"):
		return secretsUnder(n.Key, n.Text)
	case n.Kind == tree.Scalar:
		return secretsOfSetting(n.Key, n.Text)
	case n.Kind == tree.List:
		return secretsOfArguments(n.Children)
	}
	return nil
}

// secretsOfArguments reads a list as a command, in which a flag and its secret are two items.
func secretsOfArguments(items []*tree.Node) []string {
	var line strings.Builder
	for _, item := range items {
		line.WriteString(strconv.Quote(item.Text) + " ")
	}
	found := secretsUnder("", line.String())
	for i, quoted := range found {
		if text, err := strconv.Unquote(`"` + quoted + `"`); err == nil {
			found[i] = text
		}
	}
	return found
}

// mayHoldSecrets is false of made-up answers and of the texts that checks look for: hiding those would change verdicts.
func mayHoldSecrets(path []string) bool {
	if len(path) == 0 {
		return false
	}
	switch path[0] {
	case "name":
		return false
	case "proxies":
		if under(path[min(2, len(path)):], "stub") {
			return false
		}
	case "setup", "traffic":
		if under(path, "capture") {
			return false
		}
	case "phases":
		if under(path, "faults") && under(path, "path") {
			return true
		}
		if !under(path, "headers", "url", "command", "run", "undo") || under(path, "error") || under(path, "expect") && under(path, "match") {
			return false
		}
	}
	return true
}

func under(path []string, keys ...string) bool {
	return slices.ContainsFunc(path, func(key string) bool { return slices.Contains(keys, key) })
}
