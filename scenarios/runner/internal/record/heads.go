package record

import (
	"net/http"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
)

// omitted stands for a value that differs on every call and that no check compares.
const omitted = "[omitted]"

var uniqueHeaders = []string{
	"traceparent", "tracestate", "baggage", "b3", "x-b3-traceid", "x-b3-spanid",
	"x-b3-parentspanid", "x-amzn-trace-id", "x-cloud-trace-context", "sentry-trace",
	"uber-trace-id", "x-datadog-trace-id", "x-datadog-parent-id",
	"idempotency-key", "x-idempotency-key",
}

func (r *Recorder) cleanHeader(name, value string) string {
	if slices.ContainsFunc(uniqueHeaders, func(unique string) bool { return len(name) == len(unique) && strings.EqualFold(name, unique) }) {
		return omitted
	}
	return r.redactor.Header(name, value)
}

type headKey struct {
	proxy, replica, method, host, path, header string
	grpc                                       bool
	statement                                  history.Statement // zero unless the call is to a database
}

// headStore keeps one copy of each distinct head and header.
type headStore struct {
	heads   pool[headKey, *history.Head]
	headers pool[string, http.Header]
}

func (l *callLog) head(source *source, call *faultproxy.Call, requests []int) *history.Head {
	if s := call.Statement; s != nil {
		statement := history.Statement{Command: s.Command, Shape: s.Shape, Key: s.Key, Role: history.Role(s.Role)}
		return l.heads.share(headKey{proxy: source.proxy, replica: source.replica, statement: statement})
	}
	withPlaceholder := func(text string) string {
		if len(requests) != 1 {
			return text
		}
		return l.recorder.withPlaceholder(text, requests[0])
	}
	// Some clients send their headers in a random order, which would make each head a new one.
	fields := make([][2]string, 0, 16)
	for name, value := range call.Header.All() {
		fields = append(fields, [2]string{name, value})
	}
	slices.SortStableFunc(fields, func(a, b [2]string) int { return strings.Compare(a[0], b[0]) })
	var header strings.Builder
	header.Grow(len(call.Header))
	for _, field := range fields {
		writeHeaderLine(&header, field[0], l.recorder.cleanHeader(field[0], withPlaceholder(field[1])))
	}
	return l.heads.share(headKey{
		proxy: source.proxy, replica: source.replica, method: call.Method, host: call.Host, grpc: call.Protocol == faultproxy.GRPC,
		path: l.recorder.redactor.Text(withPlaceholder(call.Path)), header: header.String(),
	})
}

func (s *headStore) share(key headKey) *history.Head {
	// These may be slices of the whole request head, credentials included.
	key.method, key.host, key.path = strings.Clone(key.method), strings.Clone(key.host), strings.Clone(key.path)
	head, _ := s.heads.share(key, len(key.path)+len(key.statement.Shape)+len(key.header), func() *history.Head {
		header, kept := shareHeader(&s.headers, key.header)
		head := &history.Head{
			Proxy: key.proxy, Replica: key.replica, Method: key.method, Host: key.host, Path: key.path, GRPC: key.grpc,
			Header: header, HeaderLost: !kept,
		}
		if key.statement != (history.Statement{}) {
			head.Statement = new(key.statement)
		}
		return head
	})
	return head
}
