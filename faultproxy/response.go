package faultproxy

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/faultproxy/internal/http1"
)

// response is an answer from an upstream, a stub or a fault. Its Line is set only if it came in HTTP/1,
// and then its Header describes its own framing.
type response struct {
	http1.Response
	body   responseBody
	tunnel net.Conn // the upstream's side, after an upgrade or a CONNECT
}

type responseBody interface {
	io.Reader
	// Ready reports whether the next Read will return without waiting.
	Ready() bool
	// Trailer is valid once Read has returned io.EOF.
	Trailer() string
	// abort makes a Read under way fail. It may be called from any goroutine.
	abort()
	// release frees what carried the response. With wait, it first lets the rest of the request reach the upstream.
	release(wait bool)
}

// newResponse makes an answer of the proxy's own. A Content-Type among headers overrides the one given.
func newResponse(status int, contentType string, headers map[string]string, body string) *response {
	header := http.Header{}
	if contentType != "" {
		header.Set("Content-Type", contentType)
	}
	for name, value := range headers {
		header.Set(name, value)
	}
	header.Del("Transfer-Encoding")
	header.Del("Content-Length")
	if contentType != grpcContentType && !http1.Bodiless("", status) {
		header.Set("Content-Length", strconv.Itoa(len(body)))
	}
	head := http1.Response{Status: status, Header: string(headerOf(header)), Length: int64(len(body))}
	head.Close = strings.EqualFold(header.Get("Connection"), "close")
	return &response{Response: head, body: &textBody{Reader: strings.NewReader(body)}}
}

// refusal explains why the proxy itself turns a request down.
func refusal(status int, reason error) *response {
	return newResponse(status, plainText, map[string]string{"X-Content-Type-Options": "nosniff"}, fmt.Sprintf("chaos proxy: %v\n", reason))
}

const plainText = "text/plain; charset=utf-8"

func contentTypeOf(body string) string {
	switch {
	case body == "":
		return ""
	case strings.ContainsAny(body[:1], "{[") && json.Valid([]byte(body)):
		return "application/json"
	}
	return plainText
}

type textBody struct {
	*strings.Reader
	trailer Header
}

func (b *textBody) Ready() bool     { return true }
func (b *textBody) Trailer() string { return string(b.trailer) }
func (b *textBody) abort()          {}
func (b *textBody) release(bool)    {}

// retryAfter reads a Retry-After header in either of its forms.
func retryAfter(h Header, now time.Time) time.Duration {
	text := h.Get("Retry-After")
	if text == "" {
		return 0
	}
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(0, date.Sub(now))
	}
	return 0
}
