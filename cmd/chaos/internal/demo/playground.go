package demo

import (
	"context"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/chaos/chaos/cmd/chaos/internal/demo/shop"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
	"github.com/chaos/chaos/cmd/chaos/internal/ui"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
)

const (
	// patience is how long a visitor waits for a page.
	patience = 2 * time.Second
	// The naive shop gets few visits, so that the charts show the protected one's breaker at work.
	protectedPace, naivePace = 50 * time.Millisecond, time.Second
)

// Playground is a protected and a naive shop under steady visits, whose dependencies can be broken by hand.
type Playground struct {
	storefronts []*storefront
	stop        context.CancelFunc
	visits      sync.WaitGroup
}

type storefront struct {
	name   string
	shop   *shop.Shop
	latest atomic.Pointer[ui.Target]
}

// StartPlayground adds the shops' dependencies to registry, and starts the visits.
func StartPlayground(registry *control.Registry) (*Playground, error) {
	payments, err := addStub(registry, "payments", "card")
	if err != nil {
		return nil, err
	}
	recs, err := addStub(registry, "recs", "Teapot\nChopping board")
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	p := &Playground{stop: stop}
	p.open(ctx, "protected shop", protectedPace, shop.Config{Defences: Tour.added, Payments: payments, Recs: recs, Watched: true})
	p.open(ctx, "naive shop", naivePace, shop.Config{Payments: payments, Recs: recs})
	return p, nil
}

func addStub(registry *control.Registry, name, body string) (url string, err error) {
	spec, err := registry.Add(control.Spec{Name: name, Config: faultproxy.Config{Stub: []faultproxy.Stub{{Body: body}}}})
	return "http://" + spec.Config.Listen, err
}

func (p *Playground) open(ctx context.Context, name string, pace time.Duration, cfg shop.Config) {
	s := &storefront{name: name, shop: shop.New(cfg)}
	s.latest.Store(&ui.Target{Name: name})
	p.storefronts = append(p.storefronts, s)
	p.visits.Go(func() {
		for tick := time.Tick(pace); ctx.Err() == nil; {
			p.visits.Go(func() { s.visit(ctx) })
			select {
			case <-tick:
			case <-ctx.Done():
			}
		}
	})
}

func (s *storefront) visit(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	page, start := httptest.NewRecorder(), time.Now()
	s.shop.ServeHTTP(page, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	seen := ui.Target{Name: s.name, HTML: page.Body.String(), Note: fmt.Sprintf("%d in %s", page.Code, display.Duration(time.Since(start)))}
	switch {
	case ctx.Err() != nil:
		seen.HTML, seen.Note = plainPage("Still loading…"), fmt.Sprintf("no answer in %v", patience)
	case page.Code != http.StatusOK:
		seen.HTML = plainPage(seen.HTML)
	}
	s.latest.Store(&seen)
}

func plainPage(text string) string {
	return `<body style="background: #fff; color: #222; font: 14px monospace; margin: 1rem">` + html.EscapeString(text)
}

// Panel shows each shop as its latest visitor saw it.
func (p *Playground) Panel(context.Context) []ui.Target {
	var targets []ui.Target
	for _, s := range p.storefronts {
		target := *s.latest.Load()
		for _, status := range s.shop.Breakers() {
			target.Breakers = append(target.Breakers, ui.Breaker{Name: status.Name, State: strings.ReplaceAll(status.Breaker.String(), "_", "-")})
		}
		targets = append(targets, target)
	}
	return targets
}

// Close ends the visits.
func (p *Playground) Close() {
	p.stop()
	p.visits.Wait()
}
