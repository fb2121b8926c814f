package record

import "github.com/chaos/chaos/assert/history"

// workerLog knows who opened each connection to the local proxies. It is only used while changes are applied.
type workerLog struct {
	// ids maps a worker without its ID to that ID.
	ids map[history.Worker]int
	// connections has for each proxy the worker's ID at the number of the connection.
	connections map[string][]int32
}

// NoteWorker records which process opened a connection to a local proxy. It must come before the connection's calls.
func (r *Recorder) NoteWorker(proxy string, conn uint64, service string, pid int) {
	r.Update(func(h *history.History) {
		log := &r.calls.workers
		worker := history.Worker{Service: service, PID: pid}
		id, known := log.ids[worker]
		if !known {
			id = len(h.Workers) + 1
			log.ids[worker] = id
			worker.ID = id
			h.Workers = append(h.Workers, worker)
		}
		owners := log.connections[proxy]
		for uint64(len(owners)) <= conn {
			owners = append(owners, 0)
		}
		owners[conn] = int32(id)
		log.connections[proxy] = owners
	})
}

func (log *workerLog) of(proxy string, conn uint64) int {
	if owners := log.connections[proxy]; conn < uint64(len(owners)) {
		return int(owners[conn])
	}
	return 0
}
