package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/chromedp/chromedp"
)

const (
	// maxTabs bounds the pages that are open at once, since each is a process.
	maxTabs = 24
	// tabWait is how long a request waits for a tab before it counts as not sent.
	tabWait = 2 * time.Second
)

// chromium opens tabs one at a time and ahead of their requests, so that a rate which is too high
// for the machine leaves requests unsent and does not bury it in processes.
type chromium struct {
	ctx   context.Context
	stop  func()
	ready chan tab
	// open has an entry for each tab that has not been closed.
	open    chan struct{}
	workers sync.WaitGroup
}

// tab has an empty profile of its own.
type tab struct {
	ctx   context.Context
	close context.CancelFunc
	err   error
}

func findChromium(setting string) (string, error) {
	setting = cmp.Or(setting, os.Getenv("CHAOS_BROWSER"))
	if setting != "" {
		return exec.LookPath(setting)
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("found no Chromium on PATH; install it, or give its path with --browser or CHAOS_BROWSER")
}

func startChromium(setting string) (*chromium, error) {
	path, err := findChromium(setting)
	if err != nil {
		return nil, err
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1024, 768), chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
	)...)
	quiet := func(string, ...any) {}
	c := &chromium{stop: stop, ready: make(chan tab, 1), open: make(chan struct{}, maxTabs)}
	c.ctx, _ = chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	if err := chromedp.Do(c.ctx); err != nil {
		stop()
		return nil, fmt.Errorf("starting %s: %w", path, err)
	}
	c.open <- struct{}{}
	c.ready <- c.openTab()
	c.workers.Go(c.openTabsAhead)
	return c, nil
}

func (c *chromium) openTab() (t tab) {
	t.ctx, t.close = chromedp.NewContext(c.ctx, chromedp.WithNewBrowserContext())
	t.err = chromedp.Do(t.ctx)
	return t
}

func (c *chromium) openTabsAhead() {
	for {
		select {
		case c.open <- struct{}{}:
		case <-c.ctx.Done():
			return
		}
		select {
		case c.ready <- c.openTab():
		case <-c.ctx.Done():
			return
		}
	}
}

// takeTab returns a tab, which the caller must discard.
func (c *chromium) takeTab(ctx context.Context) (tab, error) {
	select {
	case t := <-c.ready:
		if t.err != nil {
			c.discard(t)
			return t, fmt.Errorf("opening a tab: %w", t.err)
		}
		return t, nil
	case <-time.After(tabWait):
	case <-ctx.Done():
	}
	return tab{}, fmt.Errorf("the browser had no tab ready, with %d of at most %d open; lower the rate or the timeout", len(c.open), maxTabs)
}

// discard closes a tab in the background, since a busy browser takes its time.
func (c *chromium) discard(t tab) {
	c.workers.Go(func() {
		t.close()
		<-c.open
	})
}

func (c *chromium) quit() {
	c.stop()
	c.workers.Wait()
}
