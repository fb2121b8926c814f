package alerts

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/redact"
)

func TestDeliveries(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	recorder := record.New(redact.New(), nil)
	defer Serve(listener, recorder).Close()

	var want []string
	for _, c := range []struct {
		path, body, reply string
		alerts            []string
	}{
		{"/webhook/ops", `{"status":"firing","alerts":[{"status":"firing","labels":{"alertname":"A"}},{"status":"resolved","labels":{"alertname":"B"}}]}`, "200 ", []string{"ops A firing", "ops B resolved"}},
		{"/webhook/team a", `{"version":"1","orgId":1,"state":"alerting","status":"firing","alerts":[{"status":"firing","labels":{"alertname":"Grafana"},"values":{"B":44.2},"startsAt":"2025-01-02T03:04:05.5+02:00"}]}`, "200 ", []string{"team a Grafana firing"}},
		{"/slack/ops", `{"attachments":[{"title":"[FIRING:1] NotResolved","color":"danger"}]}`, "200 ok", []string{"ops [FIRING:1] NotResolved firing"}},
		{"/slack/ops", `{"text":"[RESOLVED] A"}`, "200 ok", []string{"ops [RESOLVED] A resolved"}},
		{"/pagerduty/ops/v2/enqueue", `{"routing_key":"r","event_action":"trigger","dedup_key":"k","payload":{"summary":" down","source":"h","severity":"error","custom_details":{"firing":[{"labels":{"alertname":"New"}}]}}}`, `202 {"dedup_key":"k"`, []string{"ops New down firing"}},
		{"/pagerduty/ops", `{"routing_key":"r","event_action":"trigger","payload":{"summary":" down","source":"h","severity":"error","custom_details":{"firing":"Labels:\n - alertname = Old\nAnnotations:\n - alertname = no\n"}}}`, "202 ", []string{"ops Old down firing"}},
		{"/pagerduty/ops", `{"routing_key":"r","event_action":"resolve","dedup_key":"k"}`, "202 ", []string{"ops New down resolved"}},
		{"/webhook/ops", `{"text":"down"}`, `400 it has no "alerts" list`, nil},
		{"/webhook/ops", `{"alerts":[{"status":"pending"}]}`, "400 an alert's status", nil},
		{"/hook", `{}`, "404 post to /webhook/RECEIVER", nil},
	} {
		answer, err := http.Post("http://"+listener.Addr().String()+c.path, "application/json", strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(answer.Body)
		answer.Body.Close()
		if reply := fmt.Sprintf("%d %s", answer.StatusCode, body); !strings.HasPrefix(reply, c.reply) {
			t.Errorf("%s was answered %q, want %q", c.body, reply, c.reply)
		}
		want = append(want, c.alerts...)
	}

	h := recorder.Stop()
	var got []string
	for _, alert := range h.Alerts {
		got = append(got, fmt.Sprintf("%s %s%s %s", alert.Receiver, alert.Name, alert.Text, alert.State))
	}
	if !slices.Equal(got, want) || len(h.AlertSources[0].Errors) != 3 {
		t.Errorf("recorded %q and errors %v, want %q and 3", got, h.AlertSources[0].Errors, want)
	}
}
