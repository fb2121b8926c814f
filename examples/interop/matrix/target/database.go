package main

import (
	"context"
	"crypto/rand"
	"database/sql"
	"io"
	"log"
	"net/http"
	"net/url"
	"time"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
)

// placeOrder writes an order in one transaction. If id has been used before, it changes nothing.
type placeOrder func(ctx context.Context, id, order string) error

// database makes one attempt look like an HTTP call, so that every library can wrap it.
type database struct{ place placeOrder }

func (d database) RoundTrip(req *http.Request) (*http.Response, error) {
	order, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	id := req.Header.Get("Idempotency-Key")
	if id == "" {
		id = rand.Text()
	}
	if err := d.place(req.Context(), id, string(order)); err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody, Request: req}, nil
}

// openDatabase returns nil for a dependency that is none.
func openDatabase(dependency string, timeout time.Duration) http.RoundTripper {
	address, err := url.Parse(dependency)
	if err != nil {
		log.Fatal(err)
	}
	switch address.Scheme {
	case "postgres":
		return database{openSQL("pgx", dependency, "INSERT INTO orders VALUES ($1, $2) ON CONFLICT DO NOTHING")}
	case "mysql":
		// This driver's COMMIT ignores the context, so it needs a timeout on the socket too.
		source := "root@tcp(" + address.Host + ")" + address.Path + "?readTimeout=" + (timeout * 5 / 4).String()
		return database{openSQL("mysql", source, "INSERT IGNORE INTO orders VALUES (?, ?)")}
	case "redis":
		return database{openRedis(address.Host)}
	}
	return nil
}

func openSQL(driver, source, insert string) placeOrder {
	db, err := sql.Open(driver, source)
	if err != nil {
		log.Fatal(err)
	}
	db.SetMaxIdleConns(20)
	if _, err := db.Exec("CREATE TABLE orders (id varchar(40) PRIMARY KEY, item text)"); err != nil {
		log.Fatal(err)
	}
	return func(ctx context.Context, id, order string) error {
		tx, err := db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it fails after a commit
		var placed int
		if err := tx.QueryRowContext(ctx, "SELECT count(*) FROM orders").Scan(&placed); err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, insert, id, order); err != nil {
			return err
		}
		return tx.Commit()
	}
}

func openRedis(address string) placeOrder {
	client := redis.NewClient(&redis.Options{Addr: address, MaxRetries: -1, ReadTimeout: -1, ContextTimeoutEnabled: true, PoolSize: 100})
	return func(ctx context.Context, id, order string) error {
		placed, err := client.Exists(ctx, "placed:"+id).Result()
		if err != nil || placed > 0 {
			return err
		}
		_, err = client.TxPipelined(ctx, func(tx redis.Pipeliner) error {
			tx.Set(ctx, "placed:"+id, 1, 0)
			tx.RPush(ctx, "orders", order)
			return nil
		})
		return err
	}
}
