package resilience_test

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chaos/chaos/resilience"
)

func TestShedTurnsAwayWhatIsBeyondTheLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		shed := 0
		handler := resilience.Shed(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(time.Second) }), resilience.ShedConfig{
			Limit:      resilience.BulkheadConfig{MaxConcurrent: 1},
			RetryAfter: 1500 * time.Millisecond,
			Exempt:     func(r *http.Request) bool { return r.URL.Path == "/healthz" },
			OnEvent:    func(resilience.Event) { shed++ },
		})
		visit := func(path string) *httptest.ResponseRecorder {
			page := httptest.NewRecorder()
			handler.ServeHTTP(page, httptest.NewRequest(http.MethodGet, path, nil))
			return page
		}
		go visit("/")
		synctest.Wait()
		refused := visit("/")
		equal(t, "status", refused.Code, http.StatusServiceUnavailable)
		equal(t, "Retry-After", refused.Header().Get("Retry-After"), "2")
		equal(t, "exempt", visit("/healthz").Code, http.StatusOK)
		synctest.Wait()
		equal(t, "afterwards", visit("/").Code, http.StatusOK)
		equal(t, "events", shed, 1)
	})
}
