package scenarios

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
)

// HTTP is an HTTP request.
type HTTP struct {
	Request *Request            `yaml:"request" doc:"METHOD and a path or URL, such as POST /checkout. The default method is GET."`
	Headers map[string]string   `yaml:"headers" doc:"Request headers."`
	Body    string              `yaml:"body" doc:"The request body, as text."`
	JSON    json.RawMessage     `yaml:"json" doc:"The request body, as a value sent in JSON."`
	Form    map[string][]string `yaml:"form" doc:"The request body, as the fields of a form. A list repeats the field."`
}

func (h HTTP) check() error {
	if h.Body != "" && h.JSON != nil {
		return errors.New("give body or json, not both")
	}
	if h.Form != nil && (h.Body != "" || h.JSON != nil) {
		return errors.New("form is the whole body, so it does not go with body or json")
	}
	return checkHeaders(h.Headers)
}

// Request is written "METHOD path-or-URL". The method is upper case once loaded, and GET if left out.
type Request struct {
	Method string
	URL    string
}

var methodAndRest = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z_-]*)[\s\p{Zs}]+(.*)$`)

// UnmarshalText reads a path or URL, after an optional method.
func (r *Request) UnmarshalText(text []byte) error {
	r.Method, r.URL = http.MethodGet, strings.TrimSpace(string(text))
	if parts := methodAndRest.FindStringSubmatch(r.URL); parts != nil {
		r.Method, r.URL = strings.ToUpper(parts[1]), parts[2]
	}
	if i := strings.LastIndex(r.URL, " HTTP/"); i >= 0 {
		return fmt.Errorf("%q ends with the protocol; remove %q", text, r.URL[i+1:])
	}
	// A step of a journey may go to an address that an earlier one captured.
	if err := checkPathOrURL("the address", r.URL); err != nil && !strings.HasPrefix(r.URL, capturedText) {
		return err
	}
	r.URL = strings.ReplaceAll(r.URL, " ", "%20")
	return nil
}

// MarshalText writes what String returns.
func (r Request) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

func (r Request) String() string { return r.Method + " " + r.URL }
