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
	"strings"
	"time"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

//go:embed visible.js
var visibleHTML string

// lookInterval is a frame or two, so it adds little to a page's time.
const lookInterval = 25 * time.Millisecond

// browserSender loads a page in Chromium, each time in a new profile so that no cache hides a fault.
type browserSender struct {
	address, waitFor string
	headers          map[string]string
	browser          *chromium
	// camera is nil if the scenario wants no screenshots.
	camera *camera
}

func newBrowserSender(spec scenarios.Traffic, env Environment) (*browserSender, error) {
	browser, err := startChromium(env.Browser)
	if err != nil {
		return nil, err
	}
	s := &browserSender{
		address: env.Direct(Locate(env.Target, spec.Browser.URL)), waitFor: spec.WaitFor, headers: spec.Headers,
		browser: browser,
	}
	if wanted := spec.Browser.Screenshots; wanted == nil || *wanted {
		s.camera = &camera{redact: env.Recorder.Redact, pictured: map[string]bool{}}
	}
	if _, err := chromedp.Run(browser.ctx, chromedp.Evaluate[bool](s.waitExpression())); err != nil {
		s.close()
		return nil, fmt.Errorf("wait_for is no CSS selector: %w", err)
	}
	return s, nil
}

func (s *browserSender) send(ctx context.Context, as identity, clock stopwatch) (history.Response, error) {
	tab, err := s.browser.takeTab(ctx)
	if err != nil {
		return history.Response{}, notSent{err}
	}
	defer s.browser.discard(tab)
	loading, cancel := context.WithCancel(tab.ctx)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	clock.sending()
	response, err := s.load(loading, as)
	clock.arrived()
	if s.browser.ctx.Err() != nil {
		return response, notSent{errors.New("the browser has exited")}
	}
	if s.camera != nil && response.Body != "" && !errors.Is(ctx.Err(), context.Canceled) {
		response.Screenshot, response.ScreenshotWithheld = s.camera.screenshot(tab.ctx, strings.ReplaceAll(response.Body, as.id, ""))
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

func (s *browserSender) close() { s.browser.quit() }
