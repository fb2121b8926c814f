package htmlreport

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/browsertest"
	"github.com/chaos/chaos/cmd/chaos/internal/historytest"
)

func TestMain(m *testing.M) { browsertest.Main(m) }

// words are what the tests' scripts are written in.
const words = `
	const all = (selector) => [...document.querySelectorAll(selector)]
	const texts = (selector) => all(selector).map((e) => e.textContent).join("|")
	const box = (selector) => document.querySelector(selector).getBoundingClientRect()
	const inView = (selector) => (({ top, left }) => top >= 0 && top < innerHeight && left >= 0 && left < innerWidth)(box(selector))
`

func open(t *testing.T, page string) *browsertest.Tab {
	t.Helper()
	t.Parallel()
	tab, path := browsertest.Open(t), filepath.Join(t.TempDir(), "report.html")
	tab.Words = words
	tab.Must(os.WriteFile(path, []byte(page), 0o600))
	tab.Do(chromedp.Navigate("file://" + filepath.ToSlash(path)))
	return tab
}

// openJudged opens the report of a history, with real verdicts on checks of one phase.
func openJudged(t *testing.T, h *history.History, phase string, checks ...assert.Check) *browsertest.Tab {
	t.Helper()
	var expect []assert.Expectation
	for i, check := range checks {
		expect = append(expect, assert.Expectation{Phase: phase, Check: check, File: "shop.yaml", Line: i + 1})
	}
	return open(t, write(t, section(t, 0, h, assert.Judge(h, expect))))
}

func attemptsAtMost(n int) assert.Check {
	return &assert.Retries{Calls: assert.Calls{Proxy: "payments"}, MaxAttempts: n}
}

const visibleMarks = `all('.marks').filter(m => m.checkVisibility()).map(m => m.id)`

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

func TestThePageIsSafeAndLegible(t *testing.T) {
	const text = historytest.Hostile
	h := historytest.Outage(100)
	h.Name, h.Faults[0].Description, h.Alerts[0].Receiver, h.Phases[2].Name = text, text, text, "</title>"+text
	h.Actions = []history.Action{{Phase: "outage", Kind: "run", Subject: text, Span: h.Phases[1].Span}}
	h.Requests[30].Response = &history.Response{Status: 503, Body: "</pre>" + text, Screenshot: screenshot(t)}
	judged := historytest.Judged(h)
	judged.Results[0].Message, judged.Results[0].Subject = text, text
	page := open(t, write(t, section(t, 0, h, judged)))

	// Text stays text, and nothing is fetched.
	page.Expect(`document.querySelectorAll('script, img[src=x]').length`, "0")
	page.Expect(`document.querySelector('#run1-check3 pre').textContent.slice(0, 14)`, "</pre><script>")
	page.Expect(`performance.getEntriesByType('resource').length`, "0")
	page.Expect(`document.querySelector('#run1-check3 img').naturalWidth`, "64")

	// Lanes share one time axis: the 503s lie within the fault's bar, and fill it.
	page.Expect(`(() => {
		const [fault, errors] = ['.fault', '.server-error'].map(s => document.querySelector('.timeline ' + s).getBBox())
		return Math.abs(fault.x - errors.x) < 12 && Math.abs(fault.width - errors.width) < 12
	})()`, "true")

	// The failure is marked at first; a check's link marks its own evidence, and the mark links back.
	page.Expect(visibleMarks, "run1-check3-marks")
	page.Do(chromedp.Click(`a[href="#run1-check1-spot"]`), chromedp.WaitVisible(`#run1-check1-marks p`))
	page.Expect(visibleMarks, "run1-check1-marks")
	page.Expect(`[...document.querySelectorAll('a')].filter(a => !document.querySelector(a.hash))`, "")

	for scheme, background := range map[string]string{"light": "rgb(246, 247, 249)", "dark": "rgb(14, 17, 23)"} {
		page.Emulate("screen", scheme)
		page.Expect(`getComputedStyle(document.body).backgroundColor`, background)
		page.Expect(faintText, "")
	}
}

// overflowing lists what sticks out of the window without a way to scroll to it, and labels that leave the timeline.
const overflowing = `all("main *").filter((e) => {
	const edge = e.tagName === "text" ? e.closest("svg").getBoundingClientRect().right : e.closest(".scroll") ? Infinity : innerWidth
	return e.getBoundingClientRect().right > edge + 1
}).map((e) => e.outerHTML.slice(0, 80))`

func TestVeryLongNamesWrap(t *testing.T) {
	long := strings.Repeat("Wide_NAME很长", 24)
	h := historytest.Retried()
	h.Name, h.Phases[1].Name, h.Faults[0].Phase, h.Faults[0].Description, h.Alerts[0].Name = long, long, long, long, long
	h.Proxies[0].Name, h.Faults[0].Proxy, h.Calls[0].Proxy, h.Calls[0].Path, h.Traffic[0].Request = long, long, long, "/"+long, long
	judged := assert.Judge(h, []assert.Expectation{{Phase: long, Check: &assert.Retries{Calls: assert.Calls{Proxy: long}, MaxAttempts: 2}, File: long, Line: 1}})
	page := open(t, write(t, section(t, 0, h, judged), section(t, 1, h, judged)))
	page.Script(`all("details").forEach((e) => e.open = true)`)
	for _, width := range []int64{1280, 390} {
		page.Do(chromedp.EmulateViewport(width, 900))
		page.Expect(`document.documentElement.scrollWidth <= innerWidth && all(".proof").length`, "2")
		page.Expect(overflowing, "")
	}
	page.Expect(`texts("#run1 text.lane").replaceAll("|", "").includes("`+long+`")`, "true")
}

func TestPrintHasTheWholeTimeline(t *testing.T) {
	h := withProxies(historytest.Retried(), 11)
	page := openJudged(t, h, "outage", attemptsAtMost(2))
	// An upright A4 sheet, within Chromium's default margins.
	page.Do(chromedp.EmulateViewport(718, 1047))
	page.Emulate("print", "dark")
	page.Expect(`box(".timeline").right <= innerWidth && box("figure").height <= innerHeight`, "true")
	page.Expect(`all(".scroll").filter((e) => e.scrollWidth > e.clientWidth).length`, "0")
	page.Expect(faintText, "")
	page.Screenshot("print")
}

func TestTheSummaryGivesTheReason(t *testing.T) {
	h := historytest.Outage(100)
	page := open(t, write(t, section(t, 0, h, assert.Report{Verdict: assert.Pass}), section(t, 1, h, historytest.Judged(h))))
	page.Expect(`texts(".runs .badge")`, "✗ fail|✓ pass")
	page.Expect(`texts(".runs tbody tr:first-child .reason")`, "outage: timeout_fires payments Gave up after 1s, not within 600ms.")
}

func TestAFailedUndoIsNamed(t *testing.T) {
	h := historytest.Outage(100)
	h.Ending = history.SetupFailed
	h.Actions = []history.Action{{Phase: "outage", Kind: "undo", Subject: "./mend", Span: h.Phases[2].Span, Error: "exit status 1"}}
	page := openJudged(t, h, "outage", &assert.Responses{})
	page.Expect(`text(".facts strong")`, "ended because its undo action failed")
	page.Expect(`texts(".timeline .note").includes("undo failed: ./mend") && texts(".check").includes("exit status 1")`, "true")
	page.Expect(`document.body.innerText.includes("setup_failed")`, "false")
}

func TestFiguresHaveWordsAndUnits(t *testing.T) {
	h := historytest.Outage(100)
	judged := historytest.Judged(h)
	judged.Results[2].Measured = map[string]float64{"amplification": 2.934, "p99_ms": 1500, "pause_1_ms": 20, "success_rate": 0.975}
	page := open(t, write(t, section(t, 0, h, judged)))
	page.Expect(`texts("#run1-check3 dt")`, "calls per request, against the baseline|99% were done within|pause before retry 1|requests with the expected answer")
	page.Expect(`texts("#run1-check3 dd")`, "2.93×|1.5s|20ms|97.5%")
}

func TestAWithheldScreenshotIsExplained(t *testing.T) {
	h := historytest.Outage(100)
	h.Requests[30].Response = &history.Response{Status: 503, ScreenshotWithheld: true}
	page := open(t, write(t, section(t, 0, h, historytest.Judged(h))))
	page.Expect(`all("img").length === 0 && document.querySelector("#run1-check3").innerText.includes("It showed a secret")`, "true")
}
