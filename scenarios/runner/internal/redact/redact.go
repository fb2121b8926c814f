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
const (
	minSecret = 4
	minNumber = 6
)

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
		if len(value) < minSecret || isNumber(value) && len(value) < minNumber || spelledOut(value, checked) {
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
	if isNumber(value) {
		// A number stays a number, so that JSON around it still parses.
		return strconv.FormatUint(digest%9e8+1e8, 10)
	}
	mask := fmt.Sprintf("%s-%06x", secret.Mask, digest&0xffffff)
	for _, text := range checked {
		if len(text) >= minKept && text != value && strings.Contains(value, text) {
			mask += "-" + text
		}
	}
	return mask
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// Text masks every known secret in text.
func (r *Redactor) Text(text string) string {
	known := r.current.Load()
	for _, secret := range known.longestFirst {
		text = strings.ReplaceAll(text, secret, known.masks[secret])
	}
	return text
}

func spelledOut(value string, checked []string) bool {
	return slices.ContainsFunc(checked, func(text string) bool { return strings.Contains(text, value) })
}

// hide masks a value that is a credential by its place, whether or not the scenario knows it.
func (r *Redactor) hide(value string) string {
	if masked := r.Text(value); spelledOut(masked, r.current.Load().checked) {
		return masked
	}
	return secret.Mask
}

// Header masks the value of a header. A credential keeps its scheme, and a cookie its name and attributes.
func (r *Redactor) Header(name, value string) string {
	switch {
	case !secret.IsName(name):
		return r.Text(value)
	case strings.EqualFold(name, "Set-Cookie"):
		cookie, _, _ := strings.Cut(value, ";")
		return r.hidePair(cookie) + r.Text(value[len(cookie):])
	case strings.EqualFold(name, "Cookie"):
		cookies := strings.Split(value, ";")
		for i, cookie := range cookies {
			cookies[i] = r.hidePair(cookie)
		}
		return strings.Join(cookies, ";")
	}
	if scheme, credential, ok := strings.Cut(value, " "); ok && strings.HasSuffix(strings.ToLower(name), "authorization") {
		return r.Text(scheme) + " " + r.hide(credential)
	}
	return r.hide(value)
}

func (r *Redactor) hidePair(pair string) string {
	if name, value, ok := strings.Cut(pair, "="); ok {
		return name + "=" + r.hide(value)
	}
	return r.hide(pair)
}

// URL masks known secrets, and the query values whose names say that they are credentials.
func (r *Redactor) URL(text string) string {
	path, query, ok := strings.Cut(text, "?")
	if !ok {
		return r.Text(text)
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if name, _, ok := strings.Cut(pair, "="); ok && secret.IsName(name) {
			pairs[i] = r.hidePair(pair)
		}
	}
	return r.Text(path + "?" + strings.Join(pairs, "&"))
}
