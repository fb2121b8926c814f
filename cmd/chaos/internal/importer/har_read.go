package importer

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// exchange is an entry of a HAR file.
type exchange struct {
	Started      string `json:"startedDateTime"`
	ResourceType string `json:"_resourceType"`
	Request      struct {
		Method, URL string
		Headers     pairs
		PostData    struct {
			MimeType, Text string
			Params         pairs
		}
	}
	Response struct {
		Status  int
		Headers pairs
		Content struct{ MimeType, Text, Encoding string }
	}

	address *url.URL
}

type pairs []struct{ Name, Value string }

func (p pairs) header() http.Header {
	header := http.Header{}
	for _, each := range p {
		// Firefox puts the values of a repeated header on lines.
		for value := range strings.SplitSeq(each.Value, "\n") {
			header.Add(each.Name, value)
		}
	}
	return header
}

// readHAR returns the HTTP requests in the order in which they began.
func readHAR(data []byte) ([]*exchange, error) {
	data, err := asUTF8(data)
	if err != nil {
		return nil, err
	}
	var file struct {
		Log *struct{ Entries []exchange }
	}
	err = json.Unmarshal(data, &file)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("it is not JSON, as a HAR file is: line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return nil, fmt.Errorf("%s cannot be a %s in a HAR file", strings.ToLower(mistyped.Field), mistyped.Value)
	}
	if err != nil || file.Log == nil {
		return nil, errors.New("it is no HAR file: it has no log of entries")
	}
	var all []*exchange
	for _, x := range file.Log.Entries {
		x.address, err = url.Parse(x.Request.URL)
		if err == nil && (x.address.Scheme == "http" || x.address.Scheme == "https") {
			x.Request.Method = strings.ToUpper(x.Request.Method)
			all = append(all, &x)
		}
	}
	slices.SortStableFunc(all, func(a, b *exchange) int { return a.start().Compare(b.start()) })
	return all, nil
}

// start is zero if the file does not say, which keeps the file's order.
func (x *exchange) start() time.Time {
	start, _ := time.Parse(time.RFC3339, x.Started)
	return start
}

func (x *exchange) isWrite() bool {
	return x.Request.Method != http.MethodGet && x.Request.Method != http.MethodHead
}

func (x *exchange) answerType() string {
	mediaType, _, _ := mime.ParseMediaType(x.Response.Content.MimeType)
	return mediaType
}

func (x *exchange) answerBody() string {
	content := x.Response.Content
	if content.Encoding != "base64" {
		return content.Text
	}
	body, _ := base64.StdEncoding.DecodeString(content.Text) // What cannot be read offers nothing to capture.
	return string(body)
}

func (x *exchange) sentType() (mediaType string, parameters map[string]string) {
	written := x.Request.Headers.header().Get("Content-Type")
	if written == "" {
		written = x.Request.PostData.MimeType
	}
	mediaType, parameters, _ = mime.ParseMediaType(written)
	return mediaType, parameters
}

// form returns the fields of the request's body, if that is a form.
func (x *exchange) form() (fields []field) {
	body := x.Request.PostData
	mediaType, parameters := x.sentType()
	switch {
	case body.Text == "":
		for _, each := range body.Params {
			fields = append(fields, field{name: each.Name, value: each.Value})
		}
	case mediaType == multipartType:
		return parseMultipart(body.Text, parameters["boundary"])
	case mediaType == formType && !json.Valid([]byte(body.Text)):
		return parseQuery(body.Text)
	}
	return fields
}

func (x *exchange) sentCookies() []*http.Cookie {
	return (&http.Request{Header: x.Request.Headers.header()}).Cookies()
}

func (x *exchange) setCookies() []*http.Cookie {
	return (&http.Response{Header: x.Response.Headers.header()}).Cookies()
}
