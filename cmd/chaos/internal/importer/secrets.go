package importer

import (
	"strings"

	"github.com/chaos/chaos/faultproxy/secret"
)

// isSecret reports whether a header or field of this name holds a secret.
func isSecret(name string) bool {
	const plain = "a-plain-value"
	return secret.Masker{}.Hide(name, plain) != plain
}

// secrets puts environment variables in place of a document's secrets. Equal secrets get the same variable.
type secrets struct {
	masker    secret.Masker
	variables map[string]string
	taken     names
}

// newSecrets also finds the known values where they stand under an ordinary name.
func newSecrets(known []string) *secrets {
	return &secrets{masker: secret.NewMasker(known), variables: map[string]string{}, taken: names{}}
}

// without returns the value of a header or field as a scenario's text.
func (s *secrets) without(name, value string) string {
	if value == "" {
		return ""
	}
	// The mark keeps the references apart from the text until that has been escaped.
	const mark = "\x00"
	marked := s.masker.Replace(name, strings.ReplaceAll(value, mark, ""), func(written, known string) string {
		if known == "" {
			known = written
		}
		return mark + s.variable(name, known) + mark
	})
	parts := strings.Split(marked, mark)
	for i, part := range parts {
		if i%2 == 0 {
			parts[i] = Literal(part)
		} else {
			parts[i] = fromEnv(part)
		}
	}
	return strings.Join(parts, "")
}

func (s *secrets) variable(name, value string) string {
	if s.variables[value] == "" {
		s.variables[value] = s.taken.unique(envName(name), "_")
	}
	return s.variables[value]
}

// secretsIn lists the secrets in the value of a header or field.
func secretsIn(name, value string) (found []string) {
	secret.Masker{}.Replace(name, value, func(written, _ string) string {
		found = append(found, written)
		return ""
	})
	return found
}
