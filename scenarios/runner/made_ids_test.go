package runner_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/scenarios/runner"
)

const mailedOrders = `
proxies:
  mail: {stub: {status: 200}}
target: TARGET
traffic:
  order: {request: POST /orders, rate: 40/s, headers: {X-Mail: "${proxy.mail.url}"}}
phases:
  - {name: healthy, for: 400ms}
  - {name: outage, for: 300ms, faults: [error: 503]}
  - {name: recovery, for: 2s, until: pass, expect: [delivered: {id: $.order.id}]}
`

// mailer mails each order before it answers. With retries it goes on trying after that.
type mailer struct {
	newID func(order int64) string
	// mail is given the id, and the number of mails that have got through.
	mail         string
	retries      bool
	orders, sent atomic.Int64
}

func (m *mailer) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	id, url := m.newID(m.orders.Add(1)), request.Header.Get("X-Mail")
	send := func() bool {
		body := strings.NewReplacer("ID", id, "COUNT", strconv.FormatInt(m.sent.Load()+1, 10)).Replace(m.mail)
		response, err := http.Post(url, "application/json", strings.NewReader(body))
		if err != nil {
			return true
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusOK {
			m.sent.Add(1)
		}
		return response.StatusCode == http.StatusOK
	}
	if !send() && m.retries {
		go func() {
			for range time.Tick(50 * time.Millisecond) {
				if send() {
					return
				}
			}
		}()
	}
	fmt.Fprintf(w, `{"order": {"id": %q}}`, id)
}

func TestDeliveredFollowsAnIDThatTheTargetMakes(t *testing.T) {
	t.Parallel()
	random := func(int64) string { return "ord_" + rand.Text() }
	counted := func(n int64) string { return strconv.FormatInt(n+100, 10) }
	fromOne := func(n int64) string { return strconv.FormatInt(n, 10) }
	for name, test := range map[string]struct {
		target *mailer
		want   assert.Verdict
		says   string
	}{
		"a long id":             {&mailer{newID: random, mail: `{"text": "Order\nID"}`, retries: true}, assert.Pass, "had reached mail"},
		"a long id, lost":       {&mailer{newID: random, mail: `{"order": "ID"}`}, assert.Fail, "had not reached mail"},
		"a short id":            {&mailer{newID: counted, mail: `{"order": ID}`, retries: true}, assert.Pass, "had reached mail"},
		"a short id, lost":      {&mailer{newID: counted, mail: `{"order": ID}`}, assert.Fail, "had not reached mail"},
		"a counter keeps step":  {&mailer{newID: fromOne, mail: `{"order": ID, "number": COUNT}`}, assert.Inconclusive, "some other number"},
		"it is not passed on":   {&mailer{newID: random, mail: `{}`}, assert.Inconclusive, "cannot be followed"},
		"it is always the same": {&mailer{newID: func(int64) string { return "order-queued" }, mail: `ID`}, assert.Inconclusive, "the same value"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := load(t, mailedOrders, serve(t, test.target.ServeHTTP))
			h := runner.Run(t.Context(), file, runner.Options{})
			// The verdict is about the ids, however busy the machine is.
			h.Stalls, h.Starvations = nil, nil
			check := &assert.Delivered{Calls: assert.Calls{Proxy: "mail"}, ID: "$.order.id"}
			result := assert.Judge(h, []assert.Expectation{{Phase: "recovery", Check: check}}).Results[0]
			if result.Verdict != test.want || !strings.Contains(result.Message, test.says) {
				t.Errorf("want %s with %q, got %s: %s", test.want, test.says, result.Verdict, result.Message)
			}
		})
	}
}
