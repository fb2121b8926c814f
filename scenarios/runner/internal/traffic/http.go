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
	// events is how many events make an answer whole. With 0 it is read to its end.
	events int
	// cookies is nil outside of a journey.
	cookies http.CookieJar
	// template, if set, stands for all its requests.
	template *template
}

// describeRequest returns a sender that still lacks its pool.
func describeRequest(spec scenarios.HTTP, address string) *httpSender {
	s := &httpSender{method: spec.Request.Method, address: address, body: spec.Body, headers: spec.Headers}
	switch {
	case spec.JSON != nil:
		s.body, s.contentType = string(spec.JSON), "application/json"
	case spec.Form != nil:
		s.body, s.contentType = encodeForm(spec.Form), "application/x-www-form-urlencoded"
	}
	return s
}

func encodeForm(form url.Values) string {
	return strings.ReplaceAll(form.Encode(), url.QueryEscape(history.RequestIDText), history.RequestIDText)
}

func newHTTPSender(spec scenarios.HTTP, stream *scenarios.Stream, env Environment) (*httpSender, error) {
	s := describeRequest(spec, env.Direct(Locate(env.Target, spec.Request.URL)))
	if stream != nil {
		s.events = stream.Events
	}
	place, err := url.Parse(identity{}.fill(s.address))
	if err != nil {
		return nil, err
	}
	s.pool, err = newConnPool(place, env.Trust)
	return s, err
}

// newTrafficSender is for a request that is sent many times.
func newTrafficSender(spec scenarios.Traffic, env Environment) (*httpSender, error) {
	s, err := newHTTPSender(spec.HTTP, spec.Stream, env)
	if err == nil {
		s.template = s.newTemplate(identityOf(env.Recorder, 1), identityOf(env.Recorder, 2))
	}
	return s, err
}

// Once sends a request that is not traffic, such as a login, and returns the answer unmasked.
func Once(ctx context.Context, spec scenarios.HTTP, env Environment) (history.Response, error) {
	sender, err := newHTTPSender(spec, nil, env)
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
	if s.events > 0 {
		setDefault("Accept", eventStream+", */*;q=0.5")
	}
	if host := request.Header.Get("Host"); host != "" {
		request.Host = host
	}
	if user := request.URL.User; user != nil && request.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	if s.cookies != nil {
		for _, cookie := range s.cookies.Cookies(cookieURL(request)) {
			request.AddCookie(cookie)
		}
	}
	return request, nil
}

// cookieURL has the host that the server was asked for, which a Host header may set apart from its address.
func cookieURL(request *http.Request) *url.URL {
	return &url.URL{Scheme: request.URL.Scheme, Host: request.Host, Path: request.URL.Path}
}

func (s *httpSender) send(ctx context.Context, as identity, clock stopwatch) (history.Response, error) {
	conn, err := s.pool.get(ctx, clock)
	if err != nil {
		return history.Response{}, err
	}
	answer, err := s.roundTrip(ctx, conn, as)
	if err != nil {
		_ = conn.Close()
		return history.Response{}, err
	}
	response := history.Response{Status: answer.StatusCode, Header: answer.Header}
	if s.events > 0 && answer.StatusCode < http.StatusMultipleChoices {
		defer conn.Close()
		response.Body, err = readEvents(answer, s.events)
		clock.arrived()
		return response, err
	}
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

func (s *httpSender) roundTrip(ctx context.Context, conn conn, as identity) (*http.Response, error) {
	if plain, ok := conn.(templateConn); ok && s.template != nil {
		return plain.sendTemplate(ctx, s.template, as)
	}
	request, err := s.request(ctx, as)
	if err != nil {
		return nil, notSent{err}
	}
	answer, err := conn.RoundTrip(request)
	if err == nil && s.cookies != nil {
		s.cookies.SetCookies(cookieURL(request), answer.Cookies())
	}
	return answer, err
}

func (s *httpSender) close() { s.pool.close() }
