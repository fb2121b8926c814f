// Command postgres is a small service that reads its stock level from PostgreSQL with pgx.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"net/http"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "address to serve on")
	database := flag.String("database", "", "PostgreSQL URL")
	timeout := flag.Duration("timeout", 400*time.Millisecond, "limit on a query, with the wait for a connection")
	flag.Parse()

	config, err := pgxpool.ParseConfig(*database)
	if err != nil {
		log.Fatal(err)
	}
	// The pool goes on connecting after a query has given up, so connecting needs a limit of its own.
	config.ConnConfig.ConnectTimeout = *timeout
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		log.Fatal(err)
	}

	http.HandleFunc("GET /stock", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), *timeout)
		defer cancel()
		w.Header().Set("Content-Type", "application/json")
		var count int
		if err := pool.QueryRow(ctx, "select count(*) from generate_series(1, 12)").Scan(&count); err != nil {
			log.Print(err)
			fmt.Fprint(w, `{"stock": "unknown"}`)
			return
		}
		fmt.Fprintf(w, `{"stock": %d}`, count)
	})
	log.Fatal(http.ListenAndServe(*listen, nil))
}
