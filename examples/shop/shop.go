package main

import (
	"context"
	"log/slog"
	"net/http"

	"github.com/chaos/chaos/resilience"
	"github.com/chaos/chaos/resilience/promresilience"
)

// databaseConnections is the size of the pool that checkout and reports share.
const databaseConnections = 32

type shop struct {
	catalog, recs, payments, bank, reporting dependency

	naive    bool
	products *resilience.LastGood[string, []product]
	outbox   outbox
	database chan struct{}
}

func newShop(o options, metrics *promresilience.Metrics) (*shop, error) {
	logEvent := resilience.LogEvents(slog.Default())
	connect := func(url string, cfg resilience.Config) dependency {
		if o.naive {
			cfg = unprotected(cfg.Name)
		}
		cfg.OnEvent = func(e resilience.Event) {
			logEvent(e)
			metrics.Observe(e)
		}
		d := newDependency(url, cfg)
		metrics.Track(d.policy)
		return d
	}
	catalog := catalogPolicy(o.catalog, o.replica)
	if err := catalog.Validate(); err != nil {
		return nil, err
	}
	outbox, err := openOutbox(o.spool)
	if err != nil {
		return nil, err
	}
	return &shop{
		catalog:   connect(o.catalog, catalog),
		recs:      connect(o.recs, recsPolicy),
		payments:  connect(o.payments, paymentsPolicy),
		bank:      connect(o.bank, bankPolicy),
		reporting: connect(o.reporting, reportingPolicy),
		naive:     o.naive,
		products:  resilience.NewLastGood[string, []product](resilience.LastGoodConfig{}),
		outbox:    outbox,
		database:  make(chan struct{}, databaseConnections),
	}, nil
}

func (s *shop) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.home)
	mux.HandleFunc("POST /checkout", s.checkout)
	mux.HandleFunc("GET /seller", s.seller)
	mux.HandleFunc("POST /payouts", s.payout)
	mux.HandleFunc("GET /reports", s.report)
	return forwardRequestID(mux)
}

// inTransaction stands for work that holds a database connection while it waits on another service.
func inTransaction[T any](s *shop, work func(context.Context) (T, error)) func(context.Context) (T, error) {
	return func(ctx context.Context) (value T, err error) {
		select {
		case s.database <- struct{}{}:
			defer func() { <-s.database }()
			return work(ctx)
		case <-ctx.Done():
			return value, ctx.Err()
		}
	}
}
