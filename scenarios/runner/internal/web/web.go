// Package web reads the servers that a run watches: ready URLs, metrics and alerts.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"
)

const (
	// MaxBody bounds what is read of one answer.
	MaxBody = 32 << 20
	// timeout is far more than a healthy server needs, and keeps a guard from waiting on a dead one.
	timeout = 5 * time.Second
)

// Client follows no redirect, so that credentials stay where the scenario sent them.
type Client struct {
	transport *http.Transport
}

// NewClient returns a client that verifies servers with trust, which may be nil.
func NewClient(trust *tls.Config) *Client {
	return &Client{transport: &http.Transport{TLSClientConfig: trust.Clone(), Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Second}}
}

// Close drops the idle connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// With is a client that sends these headers.
func (c *Client) With(headers map[string]string) *http.Client {
	return &http.Client{
		Transport:     withHeaders{c.transport, headers},
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type withHeaders struct {
	next    http.RoundTripper
	headers map[string]string
}

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range w.headers {
		SetHeader(request, name, value)
	}
	response, err := w.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, MaxBody)
	}
	return response, err
}

// SetHeader sets a header, Host included, which net/http keeps apart.
func SetHeader(request *http.Request, name, value string) {
	if http.CanonicalHeaderKey(name) == "Host" {
		request.Host = value
		return
	}
	request.Header.Set(name, value)
}

// StatusError is an answer other than 200.
type StatusError int

func (e StatusError) Error() string {
	return fmt.Sprintf("it answered %d %s", int(e), http.StatusText(int(e)))
}

// Get returns the body of a page that answers 200. The caller closes it.
func (c *Client) Get(ctx context.Context, address string, headers map[string]string) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := c.With(headers).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, StatusError(response.StatusCode)
	}
	return response.Body, nil
}

// Ready reports why a tcp:// address takes no connection, or an HTTP one gives no answer below 400.
func (c *Client) Ready(ctx context.Context, address string) error {
	place, err := url.Parse(address)
	if err != nil {
		return err
	}
	if place.Scheme == "tcp" {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", place.Host)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	body, err := c.Get(ctx, address, nil)
	if status, ok := errors.AsType[StatusError](err); ok && status < http.StatusBadRequest {
		return nil
	} else if err != nil {
		return err
	}
	return body.Close()
}

// Poll calls read once before it returns, and then at each interval in the background, until ctx ends.
func Poll(ctx context.Context, pollers *sync.WaitGroup, interval time.Duration, read func()) {
	read()
	pollers.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				read()
			case <-ctx.Done():
				return
			}
		}
	})
}
