package redis

import "github.com/chaos/chaos/faultproxy/internal/wire"

const (
	// mostQueued bounds the bytes that are kept of a transaction's commands, for matching.
	mostQueued = 1 << 20
	// queuedCost is roughly what a command takes besides its keys.
	queuedCost = 200
)

// transaction follows what lies between MULTI and its end.
type transaction struct {
	number uint32
	open   bool
	queued []*wire.Request
	size   int
}

// place puts a request in its transaction, which it may open or end.
func (t *transaction) place(request *wire.Request) {
	if request.Command == "MULTI" && !t.open {
		t.number, t.open = t.number+1, true
	}
	if !t.open {
		return
	}
	request.Transaction = t.number
	switch request.Command {
	case "EXEC":
		request.Queued = t.queued
		*t = transaction{number: t.number}
	case "DISCARD", "RESET":
		*t = transaction{number: t.number}
	default:
		t.keep(request)
	}
}

func (t *transaction) keep(request *wire.Request) {
	if t.size >= mostQueued {
		return
	}
	t.queued, t.size = append(t.queued, request), t.size+queuedCost
	for _, key := range request.Keys {
		t.size += len(key)
	}
}
