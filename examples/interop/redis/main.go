// Command redis is a small shop that keeps prices and baskets in Redis with go-redis. Each flag puts a bug back.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	price        = 1999
	cacheTimeout = 300 * time.Millisecond
)

var (
	listen          = flag.String("listen", "127.0.0.1:8080", "address to serve on")
	redisURL        = flag.String("redis", "redis://127.0.0.1:6379", "URL of Redis")
	contextTimeouts = flag.Bool("context-timeouts", true, "set ContextTimeoutEnabled, without which go-redis reads on past a context's deadline")
	fallback        = flag.Bool("fallback", true, "work out the price when Redis fails")
	retries         = flag.Bool("retries", false, "let go-redis send a command again when its reply is lost, as it does by default")
)

type shop struct{ redis *redis.Client }

func main() {
	flag.Parse()
	options, err := redis.ParseURL(*redisURL)
	if err != nil {
		log.Fatal(err)
	}
	options.ContextTimeoutEnabled = *contextTimeouts
	if !*retries {
		options.MaxRetries = -1
	}
	s := shop{redis.NewClient(options)}
	http.HandleFunc("GET /price", s.price)
	http.HandleFunc("POST /baskets/{id}/items", s.addItem)
	log.Fatal(http.ListenAndServe(*listen, nil))
}

func (s shop) price(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), cacheTimeout)
	defer cancel()
	source := "cache"
	cents, err := s.redis.Get(ctx, "price").Int()
	if err != nil {
		source, cents = "computed", price
	}
	if errors.Is(err, redis.Nil) {
		err = s.redis.Set(ctx, "price", cents, 0).Err()
	}
	if err != nil && !*fallback {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"cents": %d, "source": %q}`, cents, source)
}

func (s shop) addItem(w http.ResponseWriter, r *http.Request) {
	basket := "basket:" + r.PathValue("id")
	items, err := s.redis.Incr(r.Context(), basket).Result()
	if err != nil {
		// The item may or may not have been added, so show the basket as it is.
		items, err = s.redis.Get(r.Context(), basket).Int64()
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"items": %d}`, items)
}
