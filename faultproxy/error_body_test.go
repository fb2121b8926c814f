package faultproxy_test

import (
	"context"
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

func TestBodyOfAnInjectedError(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("http"))
	for text, want := range map[string]string{
		`503`:                         "Service Unavailable\n",
		`{"status": 503, "body": ""}`: "",
		`{"status": 429, "headers": {"content-type": "application/problem+json"}}`: `{"error":"Too Many Requests"}`,
		`200`: "",
		`304`: "",
	} {
		// There and back, as on the way to a remote proxy.
		var read, relayed Fault
		check(t, json.Unmarshal([]byte(`{"error": `+text+`}`), &read))
		check(t, json.Unmarshal(must(json.Marshal(read)), &relayed))
		r.set(relayed)
		_, body := r.dial().send(get).response()
		equal(t, text, body, want)
	}
}

func TestAnInjectedErrorCanComeInPieces(t *testing.T) {
	var fault Fault
	check(t, json.Unmarshal([]byte(`{"error": 503, "slice": {"size": "1B", "delay": "1h"}}`), &fault))
	r := start(t, newOrigin(t, hello).config("http"), fault)
	answer := must(r.client(false).Get(r.URL()))
	defer answer.Body.Close()
	n, _ := answer.Body.Read(make([]byte, 100))
	equal(t, "status", answer.StatusCode, http.StatusServiceUnavailable)
	equal(t, "bytes at once", n, 1)
}

func TestClientThatNeverClosesAnErrorsBodyJams(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("http"), failure(503))
	client := r.client(false)
	client.Transport.(*http.Transport).MaxConnsPerHost = 1
	defer must(client.Get(r.URL())).Body.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := client.Do(must(http.NewRequestWithContext(ctx, http.MethodGet, r.URL(), nil)))
	failsWith(t, err, "deadline exceeded")
}

func TestGRPCCallerIsHeldToItsPushback(t *testing.T) {
	r := start(t, newOrigin(t, hello).config("h2c"), Fault{Error: &faultproxy.Reply{GRPC: "unavailable", RetryAfter: 300 * time.Millisecond}})
	readBody(t, must(r.client(true).Post(r.URL(), "application/grpc", nil)))
	equal(t, "retry after", r.ended(1, faultproxy.Completed).RetryAfter, 300*time.Millisecond)
}
