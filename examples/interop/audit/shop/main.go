// Shop has four dependencies, and treats each with the mistakes that an audit should find. With -mended it makes none.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
)

const timeout = 500 * time.Millisecond

type shop struct {
	mended         bool
	db             *pgxpool.Pool
	cache          *redis.Client
	payments, mail string
}

func main() {
	var s shop
	listen := flag.String("listen", "127.0.0.1:8080", "address to serve on")
	database := flag.String("database", "", "URL of PostgreSQL")
	cache := flag.String("cache", "", "address of Redis")
	flag.StringVar(&s.payments, "payments", "", "URL of the payment service")
	flag.StringVar(&s.mail, "mail", "", "URL of the mail service")
	flag.BoolVar(&s.mended, "mended", false, "make none of the mistakes")
	flag.Parse()

	var err error
	s.db, err = pgxpool.New(context.Background(), *database)
	if err != nil {
		log.Fatal(err)
	}
	s.cache = redis.NewClient(&redis.Options{Addr: *cache, MaxRetries: -1, DialerRetries: 1, ContextTimeoutEnabled: true, PoolSize: 8})
	http.Handle("GET /product", handler(s.product))
	http.Handle("POST /checkout/{order}", handler(s.checkout))
	log.Fatal(http.ListenAndServe(*listen, nil))
}

type handler func(*http.Request) (string, error)

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	page, err := h(r)
	if err != nil {
		log.Print(err)
		http.Error(w, "Please try again later", http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, page)
}

func (s shop) product(r *http.Request) (string, error) {
	ctx, cancel := context.WithTimeout(r.Context(), timeout)
	defer cancel()
	banner, err := s.cache.Get(ctx, "banner").Result()
	if err != nil && !errors.Is(err, redis.Nil) && !s.mended {
		return "", err
	}

	ctx, cancel = context.WithTimeout(r.Context(), timeout)
	defer cancel()
	var name string
	err = s.db.QueryRow(ctx, "SELECT name FROM products WHERE id = $1", 1).Scan(&name)
	return cmp.Or(banner, "Welcome") + ": " + name, err
}

func (s shop) checkout(r *http.Request) (string, error) {
	order := r.PathValue("order")
	if err := s.saveOrder(r.Context(), order); err != nil {
		return "", err
	}
	receipt, err := s.charge(r.Context(), order)
	if err != nil {
		return "", err
	}
	go s.sendMail(order)
	return "Thank you: " + receipt, nil
}

func (s shop) saveOrder(ctx context.Context, order string) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	save := func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, "INSERT INTO orders VALUES ($1)", order)
		return err
	}
	err := pgx.BeginFunc(ctx, s.db, save)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "40001" && s.mended {
		return pgx.BeginFunc(ctx, s.db, save)
	}
	return err
}
