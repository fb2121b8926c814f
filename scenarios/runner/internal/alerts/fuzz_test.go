package alerts

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/redact"
)

func FuzzARefusedDeliveryRecordsNoAlert(f *testing.F) {
	f.Add(`{"alerts":[{"status":"firing","labels":{"alertname":"A"},"startsAt":"2025-01-02T03:04:05Z"},{"status":"pending"}]}`)
	f.Add(`{"text":"[RESOLVED] A","attachments":[{"title":"[FIRING:1] B","color":"danger"}],"blocks":[{"text":{"text":"c"}}]}`)
	f.Add(`{"routing_key":"r","event_action":"trigger","dedup_key":"k","payload":{"summary":"s","source":"h","severity":"error","custom_details":{"firing":"Labels:\n - alertname = A\n"}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, message := range []payload{&webhook{}, &slackMessage{}, &pagerDutyEvent{incidents: &incidents{open: map[string][]history.Alert{}}}} {
			recorder := record.New(redact.New(), nil)
			receiver := &Receiver{log: newSourceLog(recorder, "receiver")}
			answer := httptest.NewRecorder()
			receiver.handler("any", func() payload { return message })(answer, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
			for _, alert := range recorder.Stop().Alerts {
				if answer.Code >= 400 || alert.State != history.AlertFiring && alert.State != history.AlertResolved {
					t.Fatalf("%T answered %d and recorded %+v", message, answer.Code, alert)
				}
			}
		}
	})
}
