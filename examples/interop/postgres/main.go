// Command postgres is a small shop that keeps its orders in PostgreSQL with pgx. Each flag can put a bug back.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	maxAttempts = 10
	poolSize    = 12

	serializationFailure = "40001"
	deadlock             = "40P01"
	readOnly             = "25006"
)

var (
	listen           = flag.String("listen", "127.0.0.1:8080", "address to serve on")
	database         = flag.String("database", "", "URL of PostgreSQL")
	timeout          = flag.Duration("timeout", time.Second, "the shop's own limit on waiting for the database, which pgx sets on the socket")
	statementTimeout = flag.Duration("statement-timeout", 0, "the server's limit on a statement; 0 is none")
	retryConflicts   = flag.Bool("retry-conflicts", true, "run a transaction again after a serialization failure or a deadlock")
	leaveReadOnly    = flag.Bool("leave-read-only", true, "close the pool's connections when their server refuses a write")
)

type shop struct{ pool *pgxpool.Pool }

func main() {
	flag.Parse()
	config, err := pgxpool.ParseConfig(*database)
	if err != nil {
		log.Fatal(err)
	}
	config.MaxConns = poolSize
	// The pool goes on connecting after a query has given up, so connecting needs a limit of its own.
	config.ConnConfig.ConnectTimeout = *timeout
	config.ConnConfig.RuntimeParams["statement_timeout"] = strconv.FormatInt(statementTimeout.Milliseconds(), 10)
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		log.Fatal(err)
	}
	s := shop{pool}
	http.HandleFunc("GET /stock", s.stock)
	http.HandleFunc("POST /orders/{id}", s.order)
	log.Fatal(http.ListenAndServe(*listen, nil))
}

func (s shop) stock(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), *timeout)
	defer cancel()
	w.Header().Set("Content-Type", "application/json")
	var items int
	if err := s.pool.QueryRow(ctx, "SELECT items FROM stock").Scan(&items); err != nil {
		log.Print(err)
		fmt.Fprint(w, `{"stock": "unknown"}`)
		return
	}
	fmt.Fprintf(w, `{"stock": %d}`, items)
}

func (s shop) order(w http.ResponseWriter, r *http.Request) {
	// An order is seen through, even if its customer has stopped waiting.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), *timeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		err := s.save(ctx, r.PathValue("id"))
		if err == nil {
			fmt.Fprint(w, "ordered")
			return
		}
		log.Print(err)
		if attempt == maxAttempts || ctx.Err() != nil || !s.prepareRetry(err) {
			http.Error(w, "the order could not be saved", http.StatusServiceUnavailable)
			return
		}
	}
}

// save can be repeated safely only if orders has a unique key. Without one, ON CONFLICT has nothing to conflict on.
func (s shop) save(ctx context.Context, id string) error {
	return pgx.BeginFunc(ctx, s.pool, func(tx pgx.Tx) error {
		inserted, err := tx.Exec(ctx, "INSERT INTO orders (id) VALUES ($1) ON CONFLICT DO NOTHING", id)
		if err != nil || inserted.RowsAffected() == 0 {
			return err
		}
		_, err = tx.Exec(ctx, "UPDATE stock SET items = items - 1")
		return err
	})
}

// prepareRetry reports whether another attempt could succeed.
func (s shop) prepareRetry(err error) bool {
	refusal, fromServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case !fromServer:
		return true // the connection broke, perhaps after the server had committed
	case refusal.Code == serializationFailure, refusal.Code == deadlock:
		return *retryConflicts
	case refusal.Code == readOnly && *leaveReadOnly:
		s.pool.Reset() // only a new connection looks for the primary
		return true
	}
	return false
}
