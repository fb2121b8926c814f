package shop

import (
	"fmt"
	"log"
	"net/http"
	"strings"
	"time"

	"github.com/chaos/chaos/resilience"
)

const webhook = `{"status": %[1]q, "alerts": [{"status": %[1]q, "labels": {"alertname": "PaymentsBreakerOpen"}}]}`

// alert stands in for Prometheus and Alertmanager. It fires from when the breaker opens until it closes.
func alert(url string, e resilience.Event) {
	if e.Kind != resilience.EventStateChange || e.From != resilience.Closed && e.To != resilience.Closed {
		return
	}
	status := "firing"
	if e.To == resilience.Closed {
		status = "resolved"
	}
	client := http.Client{Timeout: time.Second}
	resp, err := client.Post(url, "application/json", strings.NewReader(fmt.Sprintf(webhook, status)))
	if err != nil {
		log.Print("alert not sent: ", err)
		return
	}
	_ = resp.Body.Close()
}
