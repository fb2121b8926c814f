package tests

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/examples/internal/daemon"
	"github.com/chaos/chaos/examples/internal/e2e"
	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// pageWords are what conditions on the demo's page are written in.
const pageWords = `
	const shows = (shop, text) => document.querySelectorAll("iframe")[["protected", "naive"].indexOf(shop)].srcdoc.includes(text)
	const breaker = (name) => [...document.querySelectorAll(".breaker")]
		.find((b) => b.querySelector(".name").textContent.includes(name)).querySelector(".state").textContent
`

func TestTheDemosPageShowsTheShopDegradeAndRecover(t *testing.T) {
	t.Parallel()
	e2e.Require(t, "chromium")
	addr, _ := porttest.Reserve(t)
	cmd := exec.Command(e2e.Build(t, "cmd/chaos"), "demo", "--ui", "--control", addr)
	cmd.Env = append(os.Environ(), "CHAOS_TOKEN=")
	demo := daemon.Start(t, cmd)
	demo.AwaitPort(addr)

	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.DisableGPU, chromedp.WindowSize(1440, 960), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()

	step := func(action chromedp.Action[chromedp.Void], condition string) {
		t.Helper()
		if err := chromedp.Do(ctx, action); err != nil {
			t.Fatal(err)
		}
		demo.Await(func() error {
			holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("{"+pageWords+"; Boolean("+condition+")}"))
			if holds {
				return nil
			}
			return errors.Join(errors.New("not yet true: "+condition), err)
		})
	}
	toggle := func(proxy, effect string) chromedp.Action[chromedp.Void] {
		return chromedp.Click(chromedp.CSS("[data-name=" + proxy + "] [data-effect=" + effect + "] button"))
	}

	step(chromedp.Navigate("http://"+addr+"/ui/"), `shows("protected", "Teapot") && shows("naive", "Pay now") && breaker("payments") === "closed"`)
	step(toggle("recs", "error"), `!shows("protected", "Teapot") && shows("protected", "Pay now") && shows("naive", "Internal Server Error")`)
	step(toggle("payments", "hang"), `shows("protected", "pay later") && shows("naive", "Still loading") && breaker("payments") === "open"`)
	// `go test -artifacts` keeps the picture.
	picture, err := chromedp.Run(ctx, chromedp.CaptureScreenshot())
	if err := errors.Join(err, os.WriteFile(filepath.Join(t.ArtifactDir(), "outage.png"), picture, 0o600)); err != nil {
		t.Fatal(err)
	}
	step(toggle("payments", "hang"), `shows("protected", "Pay now") && breaker("payments") === "closed" && breaker("recs") !== "closed"`)
}
