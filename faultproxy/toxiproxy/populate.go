package toxiproxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// LoadConfig creates the proxies of a Toxiproxy config file, which is a JSON list of them.
func (a *API) LoadConfig(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	var list []settings
	if err := json.Unmarshal(data, &list); err != nil {
		return fmt.Errorf(`%s:%d: %w; the file is a list such as [{"name": "redis", "listen": "127.0.0.1:26379", "upstream": "127.0.0.1:6379"}]`, path, lineOf(err, data), err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, err := a.populate(list); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func lineOf(err error, data []byte) int {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset = mismatch.Offset
	}
	return 1 + bytes.Count(data[:offset], []byte("\n"))
}

// servePopulate differs from the other routes in that a failure also lists the proxies that were done before it.
func (a *API) servePopulate(w http.ResponseWriter, r *http.Request) {
	views, err := step(a, r, func(r request) ([]proxyView, error) {
		var list []settings
		if err := decode(r.body, &list); err != nil {
			return nil, err
		}
		return a.populate(list)
	})
	result, status := struct {
		*failure
		Proxies []proxyView `json:"proxies"`
	}{Proxies: views}, http.StatusCreated
	if err != nil {
		result.failure = failureOf(err)
		status = result.Status
	}
	reply(w, status, result)
}

func (a *API) populate(list []settings) (views []proxyView, err error) {
	for i, s := range list {
		if err := s.validate(fmt.Sprintf(" at proxy %d", i+1)); err != nil {
			return nil, err
		}
	}
	for _, s := range list {
		view, err := a.ensure(s)
		if err != nil {
			return views, err
		}
		views = append(views, view)
	}
	return views, nil
}

// ensure leaves a proxy with the same addresses untouched, toxics and all, and replaces one with others.
func (a *API) ensure(s settings) (proxyView, error) {
	running, err := a.registry.Get(s.Name)
	if err != nil || !visible(running) {
		return a.start(s, a.registry.Add)
	}
	// Toxiproxy compares the text of the bound address, so to it ":6379" and "0.0.0.0:6379" differ from "[::]:6379".
	// A suite that populates before each test may rely on the fresh proxy.
	asked, err := net.ResolveTCPAddr("tcp", s.Listen)
	if err == nil && asked.String() == running.Config.Listen && a.newSpec(s).Config.Upstream == running.Config.Upstream {
		return a.view(running), nil
	}
	return a.start(s, a.registry.Update)
}
