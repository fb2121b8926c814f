package traffic

import (
	"bufio"
	"bytes"
	"context"
	"net/http"
	"strings"
)

// template is an HTTP/1.1 request as net/http writes it, with gaps for its identity. Filling them in saves a seventh
// of the work for a request. All ids have one length, so Content-Length stays right.
type template struct {
	// request tells how to read the answer.
	request *http.Request
	// segments has the text between the traceparents, each cut at the ids.
	segments [][]string
}

// templateConn is a connection that takes a request as text.
type templateConn interface {
	sendTemplate(context.Context, *template, identity) (*http.Response, error)
}

// newTemplate takes any two identities. It returns nil if the requests differ in more than those, as they do where
// an id is encoded in a login.
func (s *httpSender) newTemplate(first, second identity) *template {
	request, text := s.written(first)
	if request == nil {
		return nil
	}
	t := &template{request: request}
	for segment := range strings.SplitSeq(text, first.traceparent) {
		t.segments = append(t.segments, strings.Split(segment, first.id))
	}
	var filled bytes.Buffer
	writer := bufio.NewWriter(&filled)
	t.write(writer, second)
	_ = writer.Flush() // A buffer takes everything.
	if _, want := s.written(second); filled.String() != want {
		return nil
	}
	return t
}

// written returns nil for a request that cannot be written.
func (s *httpSender) written(as identity) (*http.Request, string) {
	var text strings.Builder
	request, err := s.request(context.Background(), as)
	if err != nil || request.Write(&text) != nil {
		return nil, ""
	}
	return request, text.String()
}

// write leaves any error for Flush to report.
func (t *template) write(w *bufio.Writer, as identity) {
	for i, segment := range t.segments {
		if i > 0 {
			_, _ = w.WriteString(as.traceparent)
		}
		for j, text := range segment {
			if j > 0 {
				_, _ = w.WriteString(as.id)
			}
			_, _ = w.WriteString(text)
		}
	}
}
