package traffic

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
)

type httpSender struct {
	method, address, body string
	headers               map[string]string
	contentType           string
	pool                  *connPool
}

func newHTTPSender(spec scenarios.HTTP, env Environment) (*httpSender, error) {
	s := &httpSender{method: spec.Request.Method, address: env.Direct(Locate(env.Target, spec.Request.URL)), body: spec.Body, headers: spec.Headers}
	if spec.JSON != nil {
		s.body, s.contentType = string(spec.JSON), "application/json"
	}
	place, err := url.Parse(identity{}.fill(s.address))
	if err != nil {
		return nil, err
	}
	s.pool, err = newConnPool(place, env.Trust)
	return s, err
}

// Once sends a request that is not traffic, such as a login, and returns the answer unmasked.
func Once(ctx context.Context, spec scenarios.HTTP, env Environment) (history.Response, error) {
	sender, err := newHTTPSender(spec, env)
	if err != nil {
		return history.Response{}, err
	}
	defer sender.close()
	return sender.send(ctx, identity{}, stopwatch{env.Recorder, &history.Request{}})
}

func (s *httpSender) request(ctx context.Context, as identity) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, s.method, as.fill(s.address), strings.NewReader(as.fill(s.body)))
	if err != nil {
		return nil, err
	}
	request.Header = as.headers(s.headers)
	request.URL.Scheme = s.pool.scheme
	// A space typed in a query is kept by the parser, and would break the request line.
	request.URL.RawQuery = strings.ReplaceAll(request.URL.RawQuery, " ", "%20")
	setDefault := func(name, value string) {
		if _, set := request.Header[name]; !set && value != "" {
			request.Header[name] = []string{value}
		}
	}
	setDefault("Content-Type", s.contentType)
	setDefault("User-Agent", "chaos")
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	if user := request.URL.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return request, nil
}

func (s *httpSender) send(ctx context.Context, as identity, clock stopwatch) (history.Response, error) {
	request, err := s.request(ctx, as)
	if err != nil {
		return history.Response{}, notSent{err}
	}
	conn, err := s.pool.get(ctx, clock)
	if err != nil {
		return history.Response{}, err
	}
	answer, err := conn.RoundTrip(request)
	if err != nil {
		_ = conn.Close()
		return history.Response{}, err
	}
	response := history.Response{Status: answer.StatusCode, Header: answer.Header}
	response.Body, response.Partial, err = readBody(answer, clock.arrived)
	// The body needs no Close: it was read to its end, or else its connection is closed.
	if err != nil || answer.Close || !conn.finish() {
		_ = conn.Close()
	} else {
		s.pool.put(conn)
	}
	if err != nil {
		return response, fmt.Errorf("reading the body: %w", err)
	}
	return response, nil
}

func (s *httpSender) close() { s.pool.close() }
