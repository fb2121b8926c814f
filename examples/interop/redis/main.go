// Command redis is a small service that keeps prices in Redis with go-redis, and works them out itself when it must.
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

const price = 1999

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "address to serve on")
	addr := flag.String("redis", "127.0.0.1:6379", "address of Redis")
	honorContext := flag.Bool("context-timeouts", true, "set ContextTimeoutEnabled, without which go-redis reads on past a context's deadline")
	flag.Parse()

	cache := redis.NewClient(&redis.Options{Addr: *addr, ContextTimeoutEnabled: *honorContext})

	http.HandleFunc("GET /price", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), 300*time.Millisecond)
		defer cancel()
		source := "cache"
		cents, err := cache.Get(ctx, "price").Int()
		if err != nil {
			source, cents = "computed", price
		}
		if errors.Is(err, redis.Nil) {
			err = cache.Set(ctx, "price", cents, 0).Err()
		}
		if err != nil {
			log.Print(err)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"cents": %d, "source": %q}`, cents, source)
	})
	log.Fatal(http.ListenAndServe(*listen, nil))
}
