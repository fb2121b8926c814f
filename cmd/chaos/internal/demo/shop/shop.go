// Package shop is the service that the demos break. Its defences are switches, so that a demo can compare two
// shops that differ in just the one it is about.
package shop

import (
	"context"
	_ "embed"
	"errors"
	"html/template"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/chaos/chaos/resilience"
)

// connections is the size of the database pool that checkout and reports share.
const connections = 64

// Shop serves GET /, POST /checkout?order=ID and GET /reports.
type Shop struct {
	http.Handler
	cfg                     Config
	payments, recs, reports dependency
	database                chan struct{}
}

type dependency struct {
	url    string
	policy *resilience.Policy
	client *http.Client
}

func connect(url string, cfg resilience.Config) dependency {
	policy := resilience.New(cfg)
	return dependency{url, policy, &http.Client{Transport: policy.Transport(&http.Transport{MaxIdleConnsPerHost: connections})}}
}

// New returns a shop that is ready to serve.
func New(cfg Config) *Shop {
	mux := http.NewServeMux()
	s := &Shop{
		Handler:  mux,
		cfg:      cfg,
		payments: connect(cfg.Payments, cfg.paymentsPolicy()),
		recs:     connect(cfg.Recs, cfg.policy("recs")),
		reports:  connect(cfg.Reports, cfg.reportsPolicy()),
		database: make(chan struct{}, connections),
	}
	mux.HandleFunc("GET /{$}", s.home)
	mux.HandleFunc("POST /checkout", s.checkout)
	mux.HandleFunc("GET /reports", s.report)
	return s
}

// Breakers describes the policies of the dependencies that the home page calls, if they have breakers.
func (s *Shop) Breakers() []resilience.Status {
	if !s.cfg.has(Breaker) {
		return nil
	}
	return []resilience.Status{s.payments.policy.Status(), s.recs.policy.Status()}
}

//go:embed home.html
var homeText string

var homePage = template.Must(template.New("home").Parse(homeText))

func (s *Shop) home(w http.ResponseWriter, r *http.Request) {
	var page struct {
		Recommendations []string
		CanPay          bool
	}
	var recsErr, paymentsErr error
	var calls sync.WaitGroup
	calls.Go(func() {
		var lines string
		if lines, recsErr = s.recs.do(r, call{method: http.MethodGet, path: "/recommendations"}); recsErr == nil {
			page.Recommendations = strings.Split(lines, "\n")
		}
	})
	_, paymentsErr = s.payments.do(r, call{method: http.MethodGet, path: "/methods"})
	page.CanPay = paymentsErr == nil
	calls.Wait()
	if err := errors.Join(recsErr, paymentsErr); err != nil && !s.cfg.has(Fallback) {
		http.Error(w, "Internal Server Error: "+err.Error(), http.StatusInternalServerError)
		return
	}
	_ = homePage.Execute(w, page) // it fails only if the visitor has left
}

func (s *Shop) checkout(w http.ResponseWriter, r *http.Request) {
	charge := call{method: http.MethodPost, path: "/charges", body: r.FormValue("order"), holds: s.database}
	if s.cfg.has(Key) {
		charge.key = charge.body
	}
	switch _, err := s.payments.do(r, charge); {
	case err == nil:
		answer(w, http.StatusOK, "paid")
	case s.cfg.has(Fallback):
		answer(w, http.StatusAccepted, "pay_later")
	default:
		answer(w, http.StatusBadGateway, "failed")
	}
}

func (s *Shop) report(w http.ResponseWriter, r *http.Request) {
	if _, err := s.reports.do(r, call{method: http.MethodGet, path: "/sales", holds: s.database}); err != nil {
		answer(w, http.StatusServiceUnavailable, "busy")
		return
	}
	answer(w, http.StatusOK, "ready")
}

func answer(w http.ResponseWriter, code int, status string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = io.WriteString(w, `{"status": "`+status+`"}`)
}

type call struct {
	method, path, body, key string
	// holds is the pool from which the call keeps a connection while it waits, if any.
	holds chan struct{}
}

// do makes a call on behalf of r. It declares every call safe to repeat, which without Key is the double-charge bug.
func (d dependency) do(r *http.Request, c call) (string, error) {
	return resilience.Do(r.Context(), d.policy, func(ctx context.Context) (string, error) {
		if c.holds != nil {
			select {
			case c.holds <- struct{}{}:
				defer func() { <-c.holds }()
			case <-ctx.Done():
				return "", ctx.Err()
			}
		}
		return d.send(ctx, c, r.Header.Get("X-Request-Id"))
	}, resilience.Idempotent())
}

func (d dependency) send(ctx context.Context, c call, requestID string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, c.method, d.url+c.path, strings.NewReader(c.body))
	if err != nil {
		return "", err
	}
	req.Header.Set("X-Request-Id", requestID)
	if c.key != "" {
		req.Header.Set("Idempotency-Key", c.key)
	}
	resp, err := d.client.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return string(body), errors.Join(resilience.CheckResponse(resp), err)
}
