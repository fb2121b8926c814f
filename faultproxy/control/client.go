package control

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

// Client drives one [Server]. Its methods are safe for concurrent use, and its errors never hold the token.
type Client struct {
	url   string
	token string
	http  *http.Client
}

// NewClient makes a client of the server at address, which is a URL or a host:port. The token may be empty, or be the
// URL's password. If caFile is not empty, it holds in PEM the only authorities to trust.
func NewClient(address, token, caFile string) (*Client, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" || u.RawQuery != "" || u.Fragment != "" {
		return nil, fail(ErrInvalid, "a control address is a URL such as http://%s, with no query", DefaultAddr)
	}
	password, _ := u.User.Password()
	u.User = nil
	// HTTP_PROXY is ignored on purpose: it may name the very proxy that is being broken.
	transport := &http.Transport{IdleConnTimeout: idleTimeout / 2, ResponseHeaderTimeout: ioTimeout}
	if caFile != "" {
		pem, err := os.ReadFile(caFile)
		if err != nil {
			return nil, fail(ErrInvalid, "reading the authority: %v", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fail(ErrInvalid, "%s holds no PEM certificate", caFile)
		}
	}
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{
		url:   strings.TrimRight(u.String(), "/"),
		token: strings.TrimSpace(cmp.Or(password, token)),
		http:  &http.Client{Transport: transport, CheckRedirect: noRedirect},
	}, nil
}

// URL is the server's, without credentials.
func (c *Client) URL() string { return c.url }

// Close closes the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Proxies lists the server's proxies, with their faults.
func (c *Client) Proxies(ctx context.Context) ([]Proxy, error) {
	return fetch[[]Proxy](ctx, c, http.MethodGet, proxiesPath, nil)
}

// AddFault adds a fault that lifts after lifetime or, if that is zero, when it is removed.
func (c *Client) AddFault(ctx context.Context, proxy string, fault faultproxy.Fault, lifetime time.Duration) (Fault, error) {
	return fetch[Fault](ctx, c, http.MethodPost, proxyPath(proxy, "/faults"), faultRequest{fault, duration(lifetime)})
}

// RemoveFault removes one fault that AddFault added.
func (c *Client) RemoveFault(ctx context.Context, proxy, id string) error {
	return c.do(ctx, http.MethodDelete, proxyPath(proxy, "/faults/"+url.PathEscape(id)), nil)
}

// ClearFaults removes every fault that AddFault added. On a leased proxy it fails or, with force, ends the lease.
func (c *Client) ClearFaults(ctx context.Context, proxy string, force bool) error {
	return c.do(ctx, http.MethodDelete, proxyPath(proxy, fmt.Sprintf("/faults?force=%t", force)), nil)
}

func proxyPath(name, rest string) string { return proxiesPath + "/" + url.PathEscape(name) + rest }

// open sends body as JSON, unless it is nil, and returns the body of a successful answer.
func (c *Client) open(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	var content bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&content).Encode(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.url+path, &content)
	if err != nil {
		return nil, err
	}
	if body != nil {
		// Chunked, because a Go reverse proxy reads a sized body once more after passing it on. If the answer has
		// begun by then, that read fails and the proxy drops the connection, and with it a lease.
		request.ContentLength = -1
	}
	request.Header.Set("Content-Type", "application/json")
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("no answer from the control API: %w", failure.Err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	var p problem
	if json.NewDecoder(io.LimitReader(response.Body, maxBody)).Decode(&p) != nil || p.Message == "" {
		return nil, fmt.Errorf("the answer was HTTP %d, and not from the control API of `chaos proxy`", response.StatusCode)
	}
	return nil, &p
}

func (c *Client) do(ctx context.Context, method, path string, body any) error {
	ctx, cancel := context.WithTimeout(ctx, ioTimeout)
	defer cancel()
	answer, err := c.open(ctx, method, path, body)
	if err != nil {
		return err
	}
	return answer.Close()
}

func fetch[T any](ctx context.Context, c *Client, method, path string, body any) (result T, err error) {
	ctx, cancel := context.WithTimeout(ctx, ioTimeout)
	defer cancel()
	answer, err := c.open(ctx, method, path, body)
	if err != nil {
		return result, err
	}
	defer answer.Close()
	data, err := io.ReadAll(answer)
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	if err != nil {
		return result, fmt.Errorf("reading the control API's answer: %w", err)
	}
	return result, nil
}
