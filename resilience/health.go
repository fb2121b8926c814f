package resilience

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"
)

// HealthConfig sets up active health checks. Endpoints start healthy.
type HealthConfig struct {
	// Check returns nil if the endpoint can take calls. It is required; see [HTTPCheck].
	Check func(ctx context.Context, endpoint string) error
	// Interval is the time between checks of one endpoint. Zero means 5s.
	Interval time.Duration
	// Timeout limits one check. Zero means 2s.
	Timeout time.Duration
	// UnhealthyAfter is how many checks in a row must fail to take an endpoint out. Zero means 2.
	UnhealthyAfter int
	// HealthyAfter is how many in a row must pass to bring it back. Zero means 2.
	HealthyAfter int
}

func (c *HealthConfig) validate() error {
	return errors.Join(
		require(c.Check != nil, "Failover.Health.Check is nil; HTTPCheck makes one"),
		notNegative("Failover.Health.Interval", c.Interval),
		notNegative("Failover.Health.Timeout", c.Timeout),
		notNegative("Failover.Health.UnhealthyAfter", c.UnhealthyAfter),
		notNegative("Failover.Health.HealthyAfter", c.HealthyAfter),
	)
}

func (c HealthConfig) withDefaults() *HealthConfig {
	c.Interval = cmp.Or(c.Interval, 5*time.Second)
	c.Timeout = cmp.Or(c.Timeout, 2*time.Second)
	c.UnhealthyAfter = cmp.Or(c.UnhealthyAfter, 2)
	c.HealthyAfter = cmp.Or(c.HealthyAfter, 2)
	return &c
}

// HTTPCheck returns a health check that GETs path from the endpoint and wants a 2xx. A nil client
// means [http.DefaultClient]. Do not pass one that uses the policy being checked.
func HTTPCheck(client *http.Client, path string) func(ctx context.Context, endpoint string) error {
	client = cmp.Or(client, http.DefaultClient)
	return func(ctx context.Context, endpoint string) error {
		url := strings.TrimSuffix(endpoint, "/") + "/" + strings.TrimPrefix(path, "/")
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		resp, err := client.Do(req)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode/100 != 2 {
			return fmt.Errorf("health check answered %s", resp.Status)
		}
		return nil
	}
}

// WatchHealth runs the policy's health checks until ctx ends; start it once, in a goroutine.
// It returns at once if the policy has none.
func (p *Policy) WatchHealth(ctx context.Context) {
	if p.pool == nil || p.pool.health == nil {
		return
	}
	var watchers sync.WaitGroup
	for _, e := range p.pool.endpoints {
		watchers.Go(func() { p.watchEndpoint(ctx, e) })
	}
	watchers.Wait()
}

func (p *Policy) watchEndpoint(ctx context.Context, e *endpoint) {
	// With nobody checking, an endpoint marked unhealthy would stay out for ever.
	defer e.unhealthy.Store(false)
	cfg := p.pool.health
	ticker := time.NewTicker(cfg.Interval)
	defer ticker.Stop()
	var passes, failures int
	for {
		err := cfg.check(ctx, e.address)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			passes, failures = passes+1, 0
		default:
			passes, failures = 0, failures+1
		}
		if unhealthy := failures >= cfg.UnhealthyAfter; unhealthy || passes >= cfg.HealthyAfter {
			p.setHealth(e, unhealthy, err)
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (c *HealthConfig) check(ctx context.Context, endpoint string) error {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	return c.Check(ctx, endpoint)
}

// setHealth announces only a change.
func (p *Policy) setHealth(e *endpoint, unhealthy bool, cause error) {
	wasUnhealthy := e.unhealthy.Swap(unhealthy)
	switch {
	case unhealthy && !wasUnhealthy:
		p.emit(Event{Kind: EventUnhealthy, Endpoint: redacted(e.address), Err: cause})
	case wasUnhealthy && !unhealthy:
		p.emit(Event{Kind: EventHealthy, Endpoint: redacted(e.address)})
	}
}
