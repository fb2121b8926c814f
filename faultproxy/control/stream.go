package control

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"
)

// batchDelay lets calls gather between writes, which costs both sides far less than a write for each.
const batchDelay = 10 * time.Millisecond

const brokeOff = "its stream of calls broke off"

func (a api) watchCalls(w http.ResponseWriter, r *http.Request) error {
	var (
		watched *entry
		calls   *feed
		view    Proxy
	)
	err := a.with(param(r, "proxy"), func(e *entry) error {
		if e.feeds.len() >= maxWatchers {
			return fail(errLimit, "proxy %s already has %d streams", e.spec.Name, maxWatchers)
		}
		watched, calls, view = e, e.subscribe(nil), e.view()
		return nil
	})
	if err != nil {
		return err
	}
	defer watched.feeds.remove(calls)
	stream(w, r, event{Proxy: &view}, calls)
	return nil
}

// holdLease takes the lease and starts its stream in one step, so that no call falls between the two.
func (a api) holdLease(w http.ResponseWriter, r *http.Request) error {
	request, err := read[leaseRequest](r)
	if err != nil {
		return err
	}
	var (
		leased *entry
		held   *lease
		view   Proxy
	)
	err = a.with(param(r, "proxy"), func(e *entry) (err error) {
		held, err = a.takeLease(e, request)
		leased, view = e, e.view()
		return err
	})
	if err != nil {
		return err
	}
	defer leased.feeds.remove(held.feed)
	defer a.release(leased, held)
	stream(w, r, event{Proxy: &view, Lease: held.id}, held.feed)
	return nil
}

// stream writes one JSON event to a line until the feed ends or the reader leaves.
func stream(w http.ResponseWriter, r *http.Request, first event, calls *feed) {
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Accel-Buffering", "no")
	connection, buffer := http.NewResponseController(w), bufio.NewWriterSize(w, 32<<10)
	if connection.SetReadDeadline(time.Time{}) != nil {
		return
	}
	// The buffer keeps its first error for Flush to return.
	encoder := json.NewEncoder(buffer)
	_ = encoder.Encode(first)
	for {
		batch, reason := calls.take()
		_ = connection.SetWriteDeadline(time.Now().Add(ioTimeout))
		for i := range batch {
			maskCall(&batch[i])
			shiftTimes(&batch[i], steady)
			_ = encoder.Encode(event{Call: &batch[i]})
		}
		if reason != "" {
			_ = encoder.Encode(event{End: reason})
		}
		if buffer.Flush() != nil || connection.Flush() != nil || reason != "" {
			return
		}
		select {
		case <-calls.ready:
			time.Sleep(batchDelay)
		case <-r.Context().Done():
			if errors.Is(context.Cause(r.Context()), errShuttingDown) {
				calls.end(shuttingDown)
			} else {
				calls.end(brokeOff)
			}
		}
	}
}
