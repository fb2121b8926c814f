package traffic

import (
	"context"
	"regexp"
	"sync"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// maxScreenshots bounds the history's size for a page that looks new every time.
const maxScreenshots = 40

// screenshotLimit keeps a page whose script never yields from holding its tab.
const screenshotLimit = 5 * time.Second

// camera takes a screenshot of each page that looks new, unless it shows a secret, which no mask could cover.
type camera struct {
	redact func(string) string

	mu       sync.Mutex
	pictured map[string]bool
}

// shownText is what a person could read on the page: the text of its elements, shadow trees, fields and own frames.
const shownText = `(function read(root) {
	const parts = [root.body?.innerText ?? [...root.children].map(e => e.innerText).join("\n")];
	for (const e of root.querySelectorAll("*")) {
		if (e.matches("input:not([type=password]), textarea") && e.checkVisibility()) parts.push(e.name + "=" + JSON.stringify(e.value), e.value);
		for (const inner of [e.shadowRoot, e.contentDocument]) if (inner) parts.push(read(inner));
	}
	return parts.join("\n");
})(document)`

var digits = regexp.MustCompile(`\d+`)

// screenshot is nil for a page that differs only in its numbers, such as a clock's, from one that has one already.
func (c *camera) screenshot(tab context.Context, body string) (jpeg []byte, withheld bool) {
	if !c.isNew(digits.ReplaceAllString(body, "")) {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(tab, screenshotLimit)
	defer cancel()
	// The page may change while it is pictured, so it is read before and after.
	before, errBefore := chromedp.Run(ctx, chromedp.Evaluate[string](shownText))
	shot, _ := chromedp.Call(ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatJpeg, Quality: new(int64(60))})
	after, errAfter := chromedp.Run(ctx, chromedp.Evaluate[string](shownText))
	switch {
	case errBefore != nil, errAfter != nil:
		return nil, false
	case c.redact(before) != before, c.redact(after) != after:
		return nil, true
	}
	return shot.Data, false
}

func (c *camera) isNew(look string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pictured[look] || len(c.pictured) == maxScreenshots {
		return false
	}
	c.pictured[look] = true
	return true
}
