// Package browsertest drives Chromium for the tests of pages. A package's tests share one browser, since starting
// it takes longer than most of them.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// patience is long enough for a very busy machine.
const patience = time.Minute

var closeBrowser = func() {}

// Main runs a package's tests, and then closes the browser.
func Main(m *testing.M) {
	defer func() { closeBrowser() }()
	m.Run()
}

var browser = sync.OnceValues(func() (context.Context, error) {
	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WSURLReadTimeout(2*patience),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	ctx, _ = chromedp.NewContext(ctx)
	closeBrowser = cancel
	return ctx, chromedp.Do(ctx)
})

// Tab is a window of the browser that belongs to one test. Its methods end the test on an error.
type Tab struct {
	*testing.T
	Ctx context.Context
	// Words is a script that runs before each other one, to define what those are written in.
	Words string
}

// Open opens an empty tab of a desktop's size. Without Chromium it skips the test, except in CI.
func Open(t *testing.T) *Tab {
	t.Helper()
	if _, err := exec.LookPath("chromium"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("skipped: chromium is not on PATH")
	}
	tab := &Tab{T: t}
	ctx, err := browser()
	tab.Must(err)
	ctx, cancel := chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	tab.Must(chromedp.Do(ctx, chromedp.EmulateViewport(1440, 960)))
	tab.Ctx, cancel = context.WithTimeout(ctx, 4*patience)
	t.Cleanup(cancel)
	// Only one window has the real focus, and tests run side by side.
	_, err = chromedp.Call(tab.Ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	tab.Must(err)
	return tab
}

// Must ends the test on an error.
func (t *Tab) Must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Do takes steps.
func (t *Tab) Do(steps ...chromedp.Action[chromedp.Void]) {
	t.Helper()
	t.Must(chromedp.Do(t.Ctx, steps...))
}

// Click clicks on the first element that a selector matches.
func (t *Tab) Click(selector string) {
	t.Helper()
	t.Await(fmt.Sprintf("document.querySelector(%q)?.checkVisibility()", selector))
	t.Do(chromedp.Click(chromedp.CSS(selector)))
}

func evaluate[T any](t *Tab, script string) (T, error) {
	const text = `const text = (selector) => document.querySelector(selector)?.textContent ?? ""`
	return chromedp.Run(t.Ctx, chromedp.Evaluate[T]("{"+text+"\n"+t.Words+"\n;"+script+"}"))
}

// Value gives the value of a script's last expression. In every script, text(selector) is the text of an element.
func Value[T any](t *Tab, script string) T {
	t.Helper()
	value, err := evaluate[T](t, script)
	t.Must(err)
	return value
}

// Script runs statements.
func (t *Tab) Script(statements string) {
	t.Helper()
	Value[bool](t, statements+"; true")
}

// Expect compares an expression, as a string, with what it should be. The test goes on if it is not.
func (t *Tab) Expect(expression, want string) {
	t.Helper()
	if got, err := evaluate[string](t, "String("+expression+")"); err != nil || got != want {
		t.Errorf("%s = %q, %v; want %q", expression, got, err, want)
	}
}

// Await waits until a condition in the page holds.
func (t *Tab) Await(condition string) {
	t.Helper()
	t.Until(condition, func() bool {
		holds, _ := evaluate[bool](t, "Boolean("+condition+")") // it may throw until the page is ready
		return holds
	})
}

// Until waits until a condition holds.
func (t *Tab) Until(what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Screenshot("failure")
			t.Fatalf("never true: %s", what)
		}
	}
}

// Emulate sets the medium, "screen" or "print", and the colour scheme, "light" or "dark".
func (t *Tab) Emulate(medium, scheme string) {
	t.Helper()
	_, err := chromedp.Call(t.Ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Media: medium, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	t.Must(err)
}

// Screenshot saves a picture of the window, which `go test -artifacts` keeps.
func (t *Tab) Screenshot(name string) {
	t.Helper()
	picture, err := chromedp.Run(t.Ctx, chromedp.CaptureScreenshot())
	t.Must(err)
	t.Must(os.WriteFile(filepath.Join(t.ArtifactDir(), name+".png"), picture, 0o600))
}
