package runner_test

import (
	"net/http"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

// callerVariable makes the test binary a worker, which calls that URL for good, each time on a new connection.
const callerVariable = "CHAOS_TEST_CALL"

func init() {
	for address := os.Getenv(callerVariable); address != ""; {
		request, _ := http.NewRequest(http.MethodGet, address+"/"+strconv.Itoa(os.Getpid()), nil)
		request.Close = true
		if response, err := http.DefaultClient.Do(request); err == nil {
			response.Body.Close()
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestCallsNameTheirWorkers(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		t.Skip("skipped: this system does not list a thread's children")
	}
	session := start(t, load(t, `
services:
  shop:
    command: [sh, -c, '"$0" & "$0" & "$0" & wait', "`+os.Args[0]+`"]
    env: {`+callerVariable+`: "${proxy.db.url}"}
    ready: {command: "true"}
proxies:
  db: {stub: {status: 503}}
`, ""))
	// A process that has just started may be missed, so the calls count once all are known.
	recorded(t, session, "three workers are known", func(h *history.History) bool { return len(h.Workers) == 3 })
	var from int
	session.Inspect(func(h *history.History) { from = len(h.Calls) + 3 })
	recorded(t, session, "they have called again", func(h *history.History) bool { return len(h.Calls) > from+60 })
	h := session.Close()
	for _, call := range h.Calls[from:] {
		if call.Worker == 0 {
			t.Fatalf("the call %s has no worker", call.Path)
		}
		if worker := h.Workers[call.Worker-1]; worker.Service != "shop" || call.Path != "/"+strconv.Itoa(worker.PID) {
			t.Fatalf("the call %s is put down to %+v", call.Path, worker)
		}
	}
}
