package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/chaos/chaos/resilience"
)

// An outbox keeps queued payouts as files, so that a promise to pay outlives the process.
type outbox struct{ dir string }

func openOutbox(dir string) (outbox, error) { return outbox{dir}, os.MkdirAll(dir, 0o700) }

func (o outbox) add(payout transfer) error {
	draft, err := os.CreateTemp(o.dir, "*.draft")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(draft).Encode(payout), draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), filepath.Join(o.dir, payout.ID+".json"))
}

type sender func(context.Context, transfer) (receipt, error)

func (o outbox) deliverForever(send sender) {
	for range time.Tick(250 * time.Millisecond) {
		entries, err := os.ReadDir(o.dir)
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".json" {
				err = errors.Join(err, deliver(filepath.Join(o.dir, entry.Name()), send))
			}
		}
		if err != nil {
			slog.Error("the outbox needs attention", "error", err)
		}
	}
}

// deliver sends one payout. While the bank is away its breaker makes this cheap, and the file stays.
func deliver(file string, send sender) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	var payout transfer
	if err := json.Unmarshal(data, &payout); err != nil {
		return setAside(file, err)
	}
	switch _, err := send(context.Background(), payout); {
	case err == nil:
		return os.Remove(file)
	case resilience.Classify(err) == resilience.Success:
		return setAside(file, err) // the bank answered no, and would again
	}
	return nil
}

func setAside(file string, reason error) error {
	return errors.Join(fmt.Errorf("%s: %w", file, reason), os.Rename(file, file+".refused"))
}
