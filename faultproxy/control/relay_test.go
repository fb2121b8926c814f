package control

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

// relay puts Go's reverse proxy between the client and the server, as an ingress would.
func (r *rig) relay(onRequest func(*http.Request), onResponse func(*http.Response) error) {
	server, err := url.Parse(r.server.URL())
	r.must(err)
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(server)
			if onRequest != nil {
				onRequest(request.Out)
			}
		},
		ModifyResponse: onResponse,
		Transport:      caller.Transport,
		ErrorLog:       slog.NewLogLogger(slog.DiscardHandler, slog.LevelError),
	})
	r.Cleanup(front.Close)
	r.client, err = NewClient(front.URL, "", "")
	r.must(err)
	r.Cleanup(r.client.Close)
}

// closedAtEOF acts as a relayed body does when the answer is quick: the relay's server closes it once the answer begins.
type closedAtEOF struct {
	io.ReadCloser
	closed bool
}

func (b *closedAtEOF) Read(p []byte) (int, error) {
	if b.closed {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := b.ReadCloser.Read(p)
	b.closed = errors.Is(err, io.EOF)
	return n, err
}

func TestALeaseHoldsBehindAReverseProxy(t *testing.T) {
	r := newRig(t, Options{})
	r.relay(func(request *http.Request) {
		if request.Body != nil {
			request.Body = &closedAtEOF{ReadCloser: request.Body}
		}
	}, nil)
	lease := r.lease(LeaseOptions{})
	r.must(lease.SetFaults(t.Context(), unavailable))
	r.wantCall(503)
	r.must(lease.Flush(t.Context()))
}

// The relay moves every time that the server tells by a hundred years.
func TestCallsFromAWrongClockLandOnOurs(t *testing.T) {
	r := newRig(t, Options{})
	var moved atomic.Int64
	r.relay(nil, func(response *http.Response) error {
		body := response.Body
		reader, writer := io.Pipe()
		response.Body = reader
		go func() {
			defer body.Close()
			defer writer.Close()
			for lines := bufio.NewScanner(body); lines.Scan(); {
				moved.Add(int64(strings.Count(lines.Text(), `"start":"20`)))
				fmt.Fprintln(writer, strings.ReplaceAll(lines.Text(), `":"20`, `":"21`))
			}
		}()
		return nil
	})

	var log callLog
	lease := r.lease(LeaseOptions{Observer: log.observe})
	before := time.Now()
	r.wantCall(200)
	after := time.Now()
	r.must(lease.Flush(t.Context()))
	slack := lease.clock.best.roundTrip()
	if ended := log.at(faultproxy.Ended); moved.Load() == 0 || len(ended) != 1 ||
		ended[0].Start.Before(before.Add(-slack)) || ended[0].End.After(after.Add(slack)) {
		t.Errorf("a call from %v to %v is recorded as %+v", before, after, ended)
	}
}
