package resilience

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"sync/atomic"
	"time"
)

// FailoverConfig spreads a dependency over several endpoints. Each attempt goes to one that is in
// service, and a retry or a hedge to one that the call has not tried yet.
//
// Two separate things take an endpoint out of service, and neither overrules the other: its real
// calls keep failing (it is ejected), or its health check does (it is unhealthy).
type FailoverConfig struct {
	// Endpoints are in order of preference. For [Policy.Transport] each is a scheme and a host;
	// under [Do] they are any text, which the function gets from [Endpoint].
	Endpoints []string
	// RoundRobin shares calls among the endpoints, in place of preferring the first.
	RoundRobin bool
	// EjectAfter is how many failed attempts in a row eject an endpoint. Zero means 3.
	EjectAfter int
	// EjectFor is how long until one trial call may bring it back. Zero means 10s.
	EjectFor time.Duration
	// Health turns on active checks, which run during [Policy.WatchHealth].
	Health *HealthConfig
	// FailFast refuses calls with [ErrNoEndpoint] when every endpoint is out of service. Otherwise
	// they are all tried in turn, since the checks may be what is broken.
	FailFast bool
}

func (c *FailoverConfig) validate() error {
	distinct := slices.Compact(slices.Sorted(slices.Values(c.Endpoints)))
	err := errors.Join(
		require(len(c.Endpoints) > 0, "Failover.Endpoints is empty"),
		require(!slices.Contains(c.Endpoints, ""), "Failover.Endpoints has an empty entry"),
		require(len(distinct) == len(c.Endpoints), "Failover.Endpoints lists an endpoint twice"),
		notNegative("Failover.EjectAfter", c.EjectAfter),
		notNegative("Failover.EjectFor", c.EjectFor),
	)
	if c.Health != nil {
		err = errors.Join(err, c.Health.validate())
	}
	return err
}

type endpointKey struct{}

// Endpoint returns the endpoint chosen for the attempt that ctx belongs to, or "" without failover.
func Endpoint(ctx context.Context) string {
	address, _ := ctx.Value(endpointKey{}).(string)
	return address
}

// redacted hides the password of an endpoint that is a URL, for events and status.
func redacted(address string) string {
	if u, err := url.Parse(address); err == nil && u.User != nil {
		return u.Redacted()
	}
	return address
}

// EndpointStatus says whether an endpoint is out of service, and why.
type EndpointStatus struct {
	Endpoint           string
	Ejected, Unhealthy bool
}

type endpoint struct {
	address   string
	ejector   *Breaker
	unhealthy atomic.Bool
}

type pool struct {
	endpoints            []*endpoint
	roundRobin, failFast bool
	health               *HealthConfig
	turn, desperateTurn  atomic.Uint64
}

func newPool(c FailoverConfig, emit func(Event)) *pool {
	p := &pool{roundRobin: c.RoundRobin, failFast: c.FailFast}
	if c.Health != nil {
		p.health = c.Health.withDefaults()
	}
	for _, address := range c.Endpoints {
		p.endpoints = append(p.endpoints, &endpoint{address: address, ejector: NewBreaker(BreakerConfig{
			ConsecutiveFailures: cmp.Or(c.EjectAfter, 3),
			Cooldown:            cmp.Or(c.EjectFor, 10*time.Second),
			OnStateChange: func(from, to State) {
				if from == Closed {
					emit(Event{Kind: EventEjected, Endpoint: redacted(address)})
				} else if to == Closed {
					emit(Event{Kind: EventRestored, Endpoint: redacted(address)})
				}
			},
		})})
	}
	return p
}

func (p *pool) status() []EndpointStatus {
	statuses := make([]EndpointStatus, len(p.endpoints))
	for i, e := range p.endpoints {
		statuses[i] = EndpointStatus{redacted(e.address), e.ejector.State() != Closed, e.unhealthy.Load()}
	}
	return statuses
}

// A route is one call's way round the pool: each attempt starts looking where the last one stopped.
type route struct {
	pool   *pool
	cursor atomic.Uint64
}

func (p *pool) newRoute() *route {
	r := &route{pool: p}
	if p.roundRobin {
		r.cursor.Store(p.turn.Add(1) - 1)
	}
	return r
}

func (r *route) next() (string, Permit, error) {
	p := r.pool
	count := uint64(len(p.endpoints))
	for range count {
		e := p.endpoints[(r.cursor.Add(1)-1)%count]
		if !e.unhealthy.Load() {
			if permit, err := e.ejector.Allow(); err == nil {
				return e.address, permit, nil
			}
		}
		if p.roundRobin {
			p.turn.Add(1) // or the next endpoint would get this one's share as well as its own
		}
	}
	if p.failFast {
		return "", Permit{}, ErrNoEndpoint
	}
	return p.endpoints[(p.desperateTurn.Add(1)-1)%count].address, Permit{}, nil
}
