// Package redact keeps a run's secrets out of its history and its output, without changing what checks conclude.
package redact

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy/secret"
)

// A shorter value occurs in other text by chance, and masking it there would change verdicts.
const (
	minSecret = 4
	minNumber = 6
)

// Redactor masks secrets. Within a run, equal secrets get equal masks, so checks can still compare them.
type Redactor struct {
	seed    maphash.Seed
	current atomic.Pointer[secrets]
}

type secrets struct {
	masker  secret.Masker
	checked checkedTexts
	// recent holds texts by their hash, since most answers of a run are equal and hashing is far quicker than masking.
	recent, recentHeaders recentTexts
}

type recentTexts [64]atomic.Pointer[maskedText]

// maskedText has a name if it is the value of a header.
type maskedText struct{ name, text, masked string }

// New returns a redactor that knows no secret yet.
func New() *Redactor {
	r := &Redactor{seed: maphash.MakeSeed()}
	r.current.Store(&secrets{})
	return r
}

// Set replaces the secrets. checked are the literal texts that checks look for. Masking must neither hide
// them nor break them, or `not_contains: sk_live_` would pass on a page that leaks a key.
func (r *Redactor) Set(values, checked []string) {
	texts := newCheckedTexts(checked)
	values = slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return len(value) < minSecret || isNumber(value) && len(value) < minNumber || texts.containValue(value)
	})
	r.current.Store(&secrets{masker: secret.NewMasker(values), checked: texts})
}

// Text masks the run's secrets, and those that show by their name or shape.
func (r *Redactor) Text(text string) string {
	return r.remember(&r.current.Load().recent, "", text, r.tag)
}

func (r *Redactor) remember(recent *recentTexts, name, text string, maskUnknown func(written string) string) string {
	slot := &recent[maphash.String(r.seed, text)%uint64(len(recent))]
	if last := slot.Load(); last != nil && last.name == name && last.text == text {
		return last.masked
	}
	masked := r.replace(name, text, maskUnknown)
	slot.Store(&maskedText{name, text, masked})
	return masked
}

// Header masks the value of a header. What the run does not know gets the bare mask, so that calls which differ only
// in a signature or a cookie share one record.
func (r *Redactor) Header(name, value string) string {
	return r.remember(&r.current.Load().recentHeaders, name, value, func(string) string { return secret.Mask })
}

// Known masks only the run's secrets. It is for the texts by which a check finds its own records.
func (r *Redactor) Known(text string) string {
	return r.replace("", text, func(written string) string { return written })
}

// Command masks a command that a check ran. The check finds it again by taking each mask for any one word.
func (r *Redactor) Command(line string) string { return r.current.Load().masker.Hide("", line) }

// replace gives the secrets that the run does not know to maskUnknown.
func (r *Redactor) replace(name, text string, maskUnknown func(written string) string) string {
	current := r.current.Load()
	return current.masker.Replace(name, text, func(written, known string) string {
		mask := ""
		switch {
		case known != "":
			mask = r.tag(known)
		case current.checked.containValue(written):
			return written
		default:
			mask = maskUnknown(written)
		}
		if mask == written || isNumber(mask) {
			return mask
		}
		return current.checked.keepIn(mask, cmp.Or(known, written))
	})
}

func (r *Redactor) tag(value string) string {
	if isNumber(value) {
		// A number stays a number, so that JSON around it still parses.
		return strconv.FormatUint(maphash.String(r.seed, value)%9e8+1e8, 10)
	}
	return secret.Tag(value)
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }
