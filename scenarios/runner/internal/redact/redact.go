// Package redact keeps a run's secrets out of its history and its output.
package redact

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/chaos/chaos/scenarios/internal/secret"
)

// A shorter value occurs in other text by chance, and masking it there would change verdicts.
const minSecret = 6

// A check's text must be this long to survive inside a mask.
const minKept = 4

// Redactor masks secrets. Within a run, equal secrets get equal masks, so checks can still compare them.
type Redactor struct {
	seed    maphash.Seed
	current atomic.Pointer[secrets]
}

type secrets struct {
	masks map[string]string
	// longestFirst keeps a secret that contains another from being half masked.
	longestFirst []string
	checked      []string
}

// New returns a redactor that knows no secret yet.
func New() *Redactor {
	r := &Redactor{seed: maphash.MakeSeed()}
	r.current.Store(&secrets{})
	return r
}

// Set replaces the secrets. checked are the literal texts that checks look for. Masking must neither hide
// them nor break them, or `not_contains: sk_live_` would pass on a page that leaks a key.
func (r *Redactor) Set(values, checked []string) {
	next := &secrets{masks: map[string]string{}, checked: checked}
	for _, value := range values {
		spelledOut := slices.ContainsFunc(checked, func(text string) bool { return strings.Contains(text, value) })
		if len(value) < minSecret || spelledOut {
			continue
		}
		quoted := strconv.Quote(value)
		for _, form := range []string{value, url.QueryEscape(value), url.PathEscape(value), quoted[1 : len(quoted)-1]} {
			next.masks[form] = r.mask(value, checked)
		}
	}
	next.longestFirst = slices.SortedFunc(maps.Keys(next.masks), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	r.current.Store(next)
}

func (r *Redactor) mask(value string, checked []string) string {
	digest := maphash.String(r.seed, value)
	if strings.Trim(value, "0123456789") == "" {
		// A number stays a number, so that JSON around it still parses.
		return strconv.FormatUint(digest%9e8+1e8, 10)
	}
	mask := fmt.Sprintf("[redacted-%06x", digest&0xffffff)
	for _, text := range checked {
		if len(text) >= minKept && text != value && strings.Contains(value, text) {
			mask += " " + text
		}
	}
	return mask + "]"
}

// Text masks every known secret in text.
func (r *Redactor) Text(text string) string {
	known := r.current.Load()
	for _, secret := range known.longestFirst {
		text = strings.ReplaceAll(text, secret, known.masks[secret])
	}
	return text
}

// Mask hides a value that is a credential by its place, such as a cookie, unless a check spells it out.
func (r *Redactor) Mask(value string) string {
	masked := r.Text(value)
	checked := r.current.Load().checked
	if slices.Contains(checked, masked) {
		return masked
	}
	return "[redacted]"
}

// URL masks known secrets, and the query values whose names say that they are credentials.
func (r *Redactor) URL(text string) string {
	path, query, ok := strings.Cut(text, "?")
	if !ok {
		return r.Text(text)
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, value, ok := strings.Cut(pair, "="); ok && secret.IsName(name) {
			pairs[i] = name + "=" + r.Mask(value)
		}
	}
	return r.Text(path + "?" + strings.Join(pairs, "&"))
}
