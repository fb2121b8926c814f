package drivers

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

type pgxSession struct {
	url  string
	conn *pgx.Conn
}

func pgxConsole() *console {
	s := &pgxSession{}
	return &console{name: "pgx", canCancel: true, send: func(words ...string) string {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		rows, err := s.run(ctx, words[0], words[1:])
		if e, ok := errors.AsType[*pgconn.PgError](err); ok {
			return fmt.Sprintln("error", e.Severity, e.Code, e.Message, e.Hint)
		} else if err != nil {
			return "error " + err.Error()
		}
		return "ok " + rows
	}}
}

func (s *pgxSession) run(ctx context.Context, command string, args []string) (rows string, err error) {
	switch command {
	case "impatient":
		conn := s.conn.PgConn()
		defer time.AfterFunc(time.Second, func() { _ = conn.CancelRequest(ctx) }).Stop()
		return s.query(ctx, args)
	case "query":
		return s.query(ctx, args)
	case "connect":
		s.url = args[0]
	}
	if s.conn != nil {
		_ = s.conn.Close(ctx) // it may be broken
	}
	if command != "close" {
		s.conn, err = pgx.Connect(ctx, s.url)
	}
	return "", err
}

func (s *pgxSession) query(ctx context.Context, args []string) (string, error) {
	var values []any
	for _, value := range args[1:] {
		values = append(values, value)
	}
	found, _ := s.conn.Query(ctx, strings.Replace(args[0], "?", "$1", 1), values...) // its error comes with the rows
	rows, err := pgx.CollectRows(found, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
	return fmt.Sprint(rows, found.CommandTag()), err
}
