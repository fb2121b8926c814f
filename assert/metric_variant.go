package assert

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
)

// Variant tells apart checks with one Key that may read different things: their URL's user or query, or their headers,
// differ. It holds only a short digest of each, since they may be credentials.
func (c *Metric) Variant() string {
	var digests []string
	for _, part := range c.variantParts() {
		digests = append(digests, shortDigest(part))
	}
	return strings.Join(digests, "-")
}

func (c *Metric) variantParts() []string {
	place, err := url.Parse(c.URL)
	if err != nil {
		place = &url.URL{}
	}
	parts := append([]string{place.User.Username()}, strings.Split(place.RawQuery, "&")...)
	for _, name := range slices.Sorted(maps.Keys(c.Headers)) {
		parts = append(parts, name+": "+c.Headers[name])
	}
	return parts
}

func shortDigest(text string) string {
	digest := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", digest[:3])
}

// variantsIn lists the recorded variants that may be the check's. There can be several only for a check from a saved
// scenario, whose secrets are masked.
func (c *Metric) variantsIn(h *history.History) (variants []string) {
	key, own, parts := c.Key(), c.Variant(), c.variantParts()
	fits := func(part, digest string) bool {
		return strings.Contains(part, "REDACTED") || shortDigest(part) == digest
	}
	seen := map[string]bool{}
	for i := range h.Samples {
		sample := &h.Samples[i]
		if sample.Query != key || seen[sample.Variant] {
			continue
		}
		if sample.Variant == own || sample.Variant == "" {
			return []string{sample.Variant}
		}
		seen[sample.Variant] = true
		if slices.EqualFunc(parts, strings.Split(sample.Variant, "-"), fits) {
			variants = append(variants, sample.Variant)
		}
	}
	return variants
}
