package htmlreport

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/historytest"
)

type tab struct {
	*testing.T
	ctx context.Context
}

func open(t *testing.T, page string) tab {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("skipped: chromium is not on PATH")
	}
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(chromium), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	opened := tab{t, ctx}
	opened.do(chromedp.Navigate("file://" + filepath.ToSlash(path)))
	return opened
}

func (t tab) do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	if err := chromedp.Do(t.ctx, steps...); err != nil {
		t.Fatal(err)
	}
}

func (t tab) expect(script, want string) {
	t.Helper()
	got, err := chromedp.Run(t.ctx, chromedp.Evaluate[string]("String("+script+")"))
	if err != nil || got != want {
		t.Errorf("%s = %q, %v; want %q", script, got, err, want)
	}
}

const visibleMarks = `[...document.querySelectorAll('.marks')].filter(m => m.checkVisibility()).map(m => m.id)`

// faintText lists the texts whose contrast with their background is under WCAG's 4.5.
const faintText = `(() => {
	const luminance = colour => {
		const [r, g, b] = colour.match(/[\d.]+/g).map(v => v / 255).map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4)
		return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
	}
	const ground = e => getComputedStyle(e).backgroundColor === 'rgba(0, 0, 0, 0)' ? ground(e.parentElement) : getComputedStyle(e).backgroundColor
	return [...document.querySelectorAll('h1, h3, p, a, td, th, dt, pre, .badge, text')].filter(e => {
		const ratio = luminance(getComputedStyle(e)[e.tagName === 'text' ? 'fill' : 'color']) / luminance(ground(e))
		return Math.max(ratio, 1 / ratio) < 4.5
	}).map(e => e.textContent)
})()`

func TestInChromium(t *testing.T) {
	const text = historytest.Hostile
	h := historytest.Outage(100)
	h.Name, h.Faults[0].Description, h.Alerts[0].Receiver, h.Phases[2].Name = text, text, text, "</title>"+text
	h.Actions = []history.Action{{Phase: "outage", Kind: "run", Subject: text, Span: h.Phases[1].Span}}
	h.Requests[30].Response = &history.Response{Status: 503, Body: "</pre>" + text, Screenshot: screenshot(t)}
	judged := historytest.Judged(h)
	judged.Results[0].Message, judged.Results[0].Subject = text, text
	page := open(t, write(t, section(t, 0, h, judged)))

	// Text stays text, and nothing is fetched.
	page.expect(`document.querySelectorAll('script, img[src=x]').length`, "0")
	page.expect(`document.querySelector('#run1-check3 pre').textContent.slice(0, 14)`, "</pre><script>")
	page.expect(`performance.getEntriesByType('resource').length`, "0")
	page.expect(`document.querySelector('#run1-check3 img').naturalWidth`, "64")

	// Lanes share one time axis: the 503s lie within the fault's bar, and fill it.
	page.expect(`(() => {
		const [fault, errors] = ['.fault', '.server-error'].map(s => document.querySelector('.timeline ' + s).getBBox())
		return Math.abs(fault.x - errors.x) < 12 && Math.abs(fault.width - errors.width) < 12
	})()`, "true")

	// The failure is marked at first; a check's link marks its own evidence, and the mark links back.
	page.expect(visibleMarks, "run1-check3-marks")
	page.do(chromedp.Click(`a[href="#run1-check1-spot"]`), chromedp.WaitVisible(`#run1-check1-marks p`))
	page.expect(visibleMarks, "run1-check1-marks")
	page.expect(`[...document.querySelectorAll('a')].filter(a => !document.querySelector(a.hash))`, "")

	for scheme, background := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(14, 17, 23)"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		if _, err := chromedp.Call(page.ctx, emulation.SetEmulatedMedia, media); err != nil {
			t.Fatal(err)
		}
		page.expect(`getComputedStyle(document.body).backgroundColor`, background)
		page.expect(faintText, "")
	}

	page.do(chromedp.EmulateViewport(400, 800))
	page.expect(`document.documentElement.scrollWidth <= 400`, "true")
}
