package htmlreport

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/cmd/chaos/internal/browsertest"
	"github.com/chaos/chaos/cmd/chaos/internal/historytest"
)

const (
	failing = ".proof .waterfall:first-child "
	healthy = ".proof .waterfall:last-child "
	opened  = ".popup:popover-open "
)

// centre scrolls to an element, and gives its place in the window.
func centre(page *browsertest.Tab, selector string) (x, y float64) {
	page.Helper()
	at := browsertest.Value[[2]float64](page, fmt.Sprintf(`document.querySelector(%[1]q).scrollIntoView({block: "center", inline: "center"})
		const { x, y, width, height } = box(%[1]q); [x + width / 2, y + height / 2]`, selector))
	return at[0], at[1]
}

func TestAFailedCheckShowsItsRequestBesideAHealthyOne(t *testing.T) {
	page := openJudged(t, historytest.Retried(), "outage", attemptsAtMost(2))
	page.Click(".headline .more")
	page.Await(`inView(".proof")`)
	page.Expect(`text("`+failing+`p")`, "It took 1s, and spent 600ms on 3 calls to payments and 300ms on pauses between attempts.")
	const gaveUp = "the caller hung up after 200ms"
	page.Expect(`texts("`+failing+`.outcome")`, strings.Join([]string{"answered 503 after 1s", gaveUp, "100ms", gaveUp, "200ms", gaveUp}, "|"))
	page.Expect(`text("`+failing+`li:last-child .what") + "|" + text("`+failing+`pre")`, "payments POST /charge · attempt 3 of 3|try later")
	page.Expect(`texts("`+healthy+`.outcome")`, "answered 200 after 10ms|answered 200 after 10ms")

	// The two have one scale, and each bar lies at its time: here in hundredths of the request's second.
	page.Expect(`texts("`+failing+`.ticks") === texts("`+healthy+`.ticks") && box("`+failing+`").top === box("`+healthy+`").top`, "true")
	page.Expect(`all("`+failing+`.track i:first-child").map((bar) => Math.round(100 * bar.offsetLeft / box("`+failing+`.track i").width))`, "0,0,20,30,50,70")
	page.Screenshot("proof")
}

func TestAMarkOpensItsRequest(t *testing.T) {
	h := historytest.Retried()
	h.Requests[85].End += h.Requests[10].Due // so that it lies apart from the others
	page := openJudged(t, h, "outage")
	page.Do(chromedp.MouseClickXY(centre(page, `.tile[title^="Request 86,"]`)))
	page.Await(`text("` + opened + `h4").startsWith("Request 86 at 8.50s, in the phase recovery")`)
	page.Screenshot("popup")
	page.Click(opened + ".close")
	page.Await(`!document.querySelector("` + opened + `")`)
}

func TestTheKeyboardReachesARequest(t *testing.T) {
	page := openJudged(t, historytest.Retried(), "outage", attemptsAtMost(2))
	// The headline has two links, and the marks of its evidence come next.
	page.Do(chromedp.KeyEvent("\t\t\t\r"))
	page.Await(`texts("` + opened + `.what").includes("attempt 3 of 3") && document.activeElement.matches(".close")`)
	page.Do(chromedp.KeyEvent(kb.Escape))
	page.Await(`!document.querySelector("` + opened + `") && document.activeElement.matches(".marks button")`)
}

func TestOnAPhoneATapBringsTheEvidenceIntoView(t *testing.T) {
	page := openJudged(t, historytest.Retried(), "outage", attemptsAtMost(2), attemptsAtMost(3))
	page.Do(chromedp.EmulateViewport(390, 700, chromedp.EmulateMobile, chromedp.EmulateTouch))
	page.Do(chromedp.TapXY(centre(page, "#run1-check1 h3 > a")))
	page.Await(`location.hash === "#run1-check1-proof" && box(".proof").top < innerHeight / 3 && inView(".proof")`)
	page.Screenshot("phone-proof")

	// A check that passed has its evidence on the timeline, which is wider than the screen.
	page.Do(chromedp.TapXY(centre(page, "#run1-check2 h3 > a")))
	page.Await(visibleMarks + ` == "run1-check2-marks" && inView("#run1-check2-marks button")`)
	page.Screenshot("phone-timeline")
	page.Do(chromedp.TapXY(centre(page, "#run1-check2-marks button")))
	page.Await(`document.querySelector("` + opened + `") && box("` + opened + `").right <= innerWidth`)
}

func TestATransactionShowsItsStatements(t *testing.T) {
	page := openJudged(t, historytest.LostCommits(), "outage", &assert.NoDuplicateWrites{Calls: assert.Calls{Proxy: "payments"}})
	const statements = "BEGIN|INSERT INTO orders VALUES (?)|COMMIT"
	page.Expect(`texts("`+failing+`li:not(.request) .what")`,
		"payments transaction · attempt 1 of 2|"+statements+"|pause before the retry|payments transaction · attempt 2 of 2|"+statements)
	page.Expect(`texts("`+failing+`.bad:not(.request) .outcome")`, "committed after 6ms, but the caller was not told|cut by a fault after 2ms")
	page.Expect(`texts("`+healthy+`.statement .what")`, statements)
}

func TestAFindingHasTheSameEvidence(t *testing.T) {
	h := historytest.Retried()
	finding := func(title string, request int) audit.Finding {
		return audit.Finding{Dependency: "payments", Title: title, Proof: assert.Evidence{Span: h.Phases[1].Span, Requests: []int{request}}}
	}
	var written strings.Builder
	if err := (AuditPage{Report: audit.Report{Findings: []audit.Finding{finding("First", 25), finding("Second", 50)}}, History: h}).Write(&written); err != nil {
		t.Fatal(err)
	}
	page := open(t, written.String())
	const shown = `all(".proof h4").filter((e) => e.checkVisibility()).map((e) => e.firstChild.textContent.trim().replace(/one: .*/, "one"))`
	page.Expect(shown, "What went wrong: Request 26,A healthy one")
	page.Click("#finding2 summary")
	page.Await(shown + `.includes("What went wrong: Request 51")`)
	page.Click(`a[href="#finding2-spot"]`)
	page.Await(visibleMarks + ` == "finding2-marks" && inView("#finding2-marks button")`)
	page.Click("#finding2-marks button")
	page.Await(`text("` + opened + `h4").startsWith("Request 51 ")`)
}
