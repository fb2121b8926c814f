package traffic

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

//go:embed visible.js
var visibleHTML string

const (
	// A screenshot is taken of each page that looks new, up to this many.
	maxScreenshots = 40
	lookInterval   = 25 * time.Millisecond
)

// browserSender loads a page in Chromium, each time in a new profile so that no cache hides a fault.
type browserSender struct {
	address, waitFor string
	headers          map[string]string
	browser          context.Context
	quit             func()
	// spare is a tab that is opened ahead of its request, so that opening it is not counted as the target's latency.
	spare   chan tab
	opening sync.WaitGroup

	mu       sync.Mutex
	pictured map[string]bool
}

type tab struct {
	ctx   context.Context
	close context.CancelFunc
	err   error
}

func findBrowser(setting string) (string, error) {
	if setting = cmp.Or(setting, os.Getenv("CHAOS_BROWSER")); setting != "" {
		return exec.LookPath(setting)
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("found no Chromium on PATH; install it, or give its path with --browser or CHAOS_BROWSER")
}

func newBrowserSender(spec scenarios.Traffic, env Environment) (*browserSender, error) {
	path, err := findBrowser(env.Browser)
	if err != nil {
		return nil, err
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1024, 768), chromedp.StartTimeout(time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
	)...)
	quiet := func(string, ...any) {}
	browser, quit := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	s := &browserSender{
		address: env.Direct(Locate(env.Target, spec.Browser.URL)), waitFor: spec.WaitFor, headers: spec.Headers,
		browser: browser, quit: func() { quit(); release() }, spare: make(chan tab, 1), pictured: map[string]bool{},
	}
	if err := chromedp.Do(browser); err != nil {
		s.quit()
		return nil, fmt.Errorf("starting %s: %w", path, err)
	}
	if _, err := chromedp.Run(browser, chromedp.Evaluate[bool](s.waitExpression())); err != nil {
		s.quit()
		return nil, fmt.Errorf("wait_for is no CSS selector: %w", err)
	}
	s.spare <- s.openTab()
	return s, nil
}

func (s *browserSender) openTab() (t tab) {
	t.ctx, t.close = chromedp.NewContext(s.browser, chromedp.WithNewBrowserContext())
	t.err = chromedp.Do(t.ctx)
	return t
}

func (s *browserSender) send(ctx context.Context, as identity, arrived func()) (history.Response, error) {
	var t tab
	select {
	case t = <-s.spare:
		defer s.opening.Go(func() { s.spare <- s.openTab() })
	default:
		t = s.openTab()
	}
	defer t.close()
	if t.err != nil {
		return history.Response{}, notSent{fmt.Errorf("opening a tab: %w", t.err)}
	}
	loading, cancel := context.WithCancel(t.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	response, err := s.load(loading, as)
	arrived()
	if s.browser.Err() != nil {
		return response, notSent{errors.New("the browser has exited")}
	}
	if response.Body != "" {
		response.Screenshot = s.picture(t.ctx, strings.ReplaceAll(response.Body, as.id, ""))
	}
	return response, err
}

func (s *browserSender) load(ctx context.Context, as identity) (response history.Response, err error) {
	address := as.fill(s.address)
	if err := addHeaders(ctx, address, as.headers(s.headers)); err != nil {
		return response, notSent{err}
	}
	document, err := chromedp.Run(ctx, chromedp.NavigateResponse(address))
	if err != nil {
		return response, err
	}
	response.Status, response.Header = int(document.Status), httpHeader(document.Headers)
	// The page is read at every look, so that one which never shows wait_for is on record as it was.
	for {
		shown, _ := chromedp.Run(ctx, chromedp.Evaluate[bool](s.waitExpression()))
		// Reading fails while the page navigates.
		if body, err := chromedp.Run(ctx, chromedp.Evaluate[string](visibleHTML)); err == nil {
			response.Body, response.Partial = strings.ToValidUTF8(body[:min(len(body), maxKept)], ""), len(body) > maxKept
			if shown {
				return response, nil
			}
		}
		select {
		case <-time.After(lookInterval):
		case <-ctx.Done():
			return response, ctx.Err()
		}
	}
}

// waitExpression tells whether the page shows wait_for, with any fade-in over.
func (s *browserSender) waitExpression() string {
	selector, _ := json.Marshal(cmp.Or(s.waitFor, ":root"))
	return `[...document.querySelectorAll(` + string(selector) + `)].some(e => e.checkVisibility({opacityProperty: true, visibilityProperty: true}))`
}

// addHeaders adds headers to the requests for the page's own origin. Other origins must not get its
// credentials, and extra headers would make the browser ask them for permission first.
func addHeaders(ctx context.Context, address string, extra http.Header) error {
	place, err := url.Parse(address)
	if err != nil {
		return err
	}
	paused := chromedp.Events(ctx, fetch.RequestPaused)
	go func() {
		for event, err := range paused {
			if err != nil {
				return
			}
			header := httpHeader(event.Request.Headers)
			maps.Copy(header, extra)
			resumed := fetch.ContinueRequestParams{RequestID: event.RequestID}
			for name := range header {
				resumed.Headers = append(resumed.Headers, &fetch.HeaderEntry{Name: name, Value: header.Get(name)})
			}
			_, _ = chromedp.Call(ctx, fetch.ContinueRequest, resumed) // It fails if the page has given the request up.
		}
	}()
	origin := place.Scheme + "://" + strings.ToLower(strings.TrimSuffix(place.Host, map[string]string{"http": ":80", "https": ":443"}[place.Scheme]))
	_, err = chromedp.Call(ctx, fetch.Enable, fetch.EnableParams{Patterns: []*fetch.RequestPattern{{URLPattern: origin + "/*"}}})
	return err
}

func httpHeader(headers network.Headers) http.Header {
	header := http.Header{}
	for name, values := range headers {
		for value := range strings.SplitSeq(fmt.Sprint(values), "\n") {
			header.Add(name, value)
		}
	}
	return header
}

var digits = regexp.MustCompile(`\d+`)

// picture is nil for a page that differs only in its numbers, such as a clock's, from one already pictured.
func (s *browserSender) picture(tab context.Context, body string) []byte {
	look := digits.ReplaceAllString(body, "")
	s.mu.Lock()
	wanted := !s.pictured[look] && len(s.pictured) < maxScreenshots
	if wanted {
		s.pictured[look] = true
	}
	s.mu.Unlock()
	if !wanted {
		return nil
	}
	ctx, cancel := context.WithTimeout(tab, 5*time.Second)
	defer cancel()
	shot, _ := chromedp.Call(ctx, page.CaptureScreenshot, page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatJpeg, Quality: new(int64(60))})
	return shot.Data
}

func (s *browserSender) close() {
	s.opening.Wait()
	(<-s.spare).close()
	s.quit()
}
