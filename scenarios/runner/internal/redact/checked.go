package redact

import (
	"slices"
	"strings"
	"unicode"

	"github.com/chaos/chaos/faultproxy/secret"
)

// minKept is how long a check's text must be to survive inside a mask. A shorter one is in most secrets by chance.
const minKept = 3

// checkedTexts are the texts that checks look for. They stand in the scenario, so showing them gives nothing away.
type checkedTexts struct {
	whole, words []string
	// starts and ends are the parts of a secret that a text reaches into, as `"token": "sk_` and `*-live` do.
	starts, ends []string
	// seeksMask means that a check looks for the mask itself, as one does that proves the target's own masking.
	seeksMask bool
}

func newCheckedTexts(texts []string) checkedTexts {
	c := checkedTexts{whole: texts}
	for _, text := range texts {
		c.words = append(c.words, strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })...)
		c.seeksMask = c.seeksMask || strings.Contains(text, secret.Mask) && !strings.Contains(text, secret.Mask+"-")
		pieces := strings.Split(text, "*")
		c.starts = append(c.starts, openSecret(pieces[0]))
		if len(pieces) > 1 {
			c.starts, c.ends = append(c.starts, pieces[0]), append(c.ends, pieces[len(pieces)-1])
			c.whole = slices.Concat(c.whole, pieces[1:len(pieces)-1])
		}
		if end := strings.IndexAny(text, `"'&;<`); end >= minKept {
			c.ends = append(c.ends, text[:end])
		}
	}
	return c
}

// openSecret returns the start of the secret in which text breaks off, if it does.
func openSecret(text string) (start string) {
	const rest = "0000000000"
	secret.Masker{}.Replace("", text+rest, func(written, _ string) string {
		if before, ok := strings.CutSuffix(written, rest); ok {
			start = before
		}
		return ""
	})
	return start
}

func (c checkedTexts) containValue(value string) bool {
	if len(value) < minSecret {
		return slices.Contains(c.words, value)
	}
	return slices.ContainsFunc(c.whole, func(text string) bool { return strings.Contains(text, value) })
}

// keepIn adds to a mask what checks look for in the value that it stands for.
func (c checkedTexts) keepIn(mask, value string) string {
	if c.seeksMask {
		mask = strings.ToLower(mask)
	}
	start, end := longest(c.starts, value, strings.HasPrefix), longest(c.ends, value, strings.HasSuffix)
	mask = start + mask
	for _, text := range c.whole {
		if len(text) >= minKept && strings.Contains(value, text) && !strings.Contains(mask, text) {
			mask += "-" + text
		}
	}
	return mask + end
}

func longest(parts []string, value string, has func(value, part string) bool) (found string) {
	for _, part := range parts {
		if len(part) > len(found) && has(value, part) {
			found = part
		}
	}
	return found
}
