package faultproxy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Reply is the answer that an error fault gives. On HTTP it needs a Status or a GRPC code, and on a database a
// Name, or else the key by which that database tells its errors apart.
type Reply struct {
	Status     int               `yaml:"status" chaos:"short" doc:"The HTTP status, from 200 to 599."`
	Body       string            `yaml:"body" chaos:"ifempty=NoBody" doc:"The response body, or the gRPC message. The default is a short text, as real errors have."`
	Headers    map[string]string `yaml:"headers" doc:"Response headers."`
	RetryAfter time.Duration     `yaml:"retry_after" chaos:"positive" doc:"Sent as Retry-After, rounded up to whole seconds."`
	GRPC       Code              `yaml:"grpc" doc:"The gRPC status, such as unavailable."`
	// NoBody sends no body where an empty Body would give the default. In a file it is body: "".
	NoBody bool `yaml:"-"`

	Name     string `yaml:"name" chaos:"short" doc:"A database error by name, such as serialization_failure, deadlock or loading."`
	SQLState string `yaml:"sqlstate" doc:"Any PostgreSQL error, by its five-character code."`
	Code     int    `yaml:"code" chaos:"positive" doc:"Any MySQL error, by its number."`
	Message  string `yaml:"message" doc:"Any Redis error, such as BUSY try again; with sqlstate or code, the error's text."`
}

// Validate refuses a reply that cannot be sent.
func (r Reply) Validate() error {
	if r.isForDatabase() {
		return r.validateForDatabase()
	}
	if r.Status == 0 && r.GRPC == "" {
		return errors.New("error needs a status, such as 503, a grpc code, such as unavailable, or the name of a database error")
	}
	if r.RetryAfter < 0 {
		return errors.New("retry_after cannot be negative")
	}
	return cmp.Or(validateStatus(r.Status), validateEnum("grpc", r.GRPC), validateHeaders(r.Headers))
}

func validateStatus(status int) error {
	if status != 0 && (status < 200 || status > 599) {
		return fmt.Errorf("status %d is not from 200 to 599", status)
	}
	return nil
}

var errorEffect = effect{
	key:     "error",
	present: func(f *Fault) bool { return f.Error != nil },
	describe: func(f *Fault) string {
		if f.Error.isForDatabase() {
			return f.Error.describeForDatabase()
		}
		if f.Error.GRPC != "" {
			return "grpc " + string(f.Error.GRPC)
		}
		return strconv.Itoa(f.Error.Status)
	},
	strike: func(f *flow, s *step) error {
		f.call.hit(s.fault)
		return injected{Reply: s.fault.Error, sliced: s.fault.Slice != nil}
	},
	check: func(_ Config, f *Fault) error {
		if f.At == AtBody && f.Error.GRPC == "" {
			return errors.New("the status has been sent by then, so at: body takes only a grpc error; use at: response, or drop")
		}
		return nil
	},
}

// injected interrupts an exchange with the reply that it is to get.
type injected struct {
	*Reply
	// sliced means that its own fault cuts the body into pieces.
	sliced bool
}

func (injected) Error() string { return "injected error" }

// response renders the reply for a gRPC call or a plain one.
func (r *Reply) response(grpc bool) *response {
	headers := map[string]string{}
	if r.RetryAfter > 0 {
		headers["Retry-After"] = strconv.FormatInt(int64((r.RetryAfter+time.Second-1)/time.Second), 10)
	}
	if grpc && r.RetryAfter > 0 {
		headers["Grpc-Retry-Pushback-Ms"] = strconv.FormatInt(r.RetryAfter.Milliseconds(), 10)
	}
	maps.Copy(headers, r.Headers)
	if grpc && r.GRPC != "" {
		// One block of headers that ends the stream, which gRPC calls "trailers-only".
		answer := newResponse(http.StatusOK, grpcContentType, headers, "")
		answer.Header += string(r.grpcStatus())
		return answer
	}
	status := cmp.Or(r.Status, r.GRPC.httpStatus())
	body := cmp.Or(r.Body, r.defaultBody(status))
	return newResponse(status, contentTypeOf(body), headers, body)
}

// defaultBody is there because real errors have one, and a client that does not close it loses the connection.
func (r *Reply) defaultBody(status int) string {
	header := http.Header{}
	for name, value := range r.Headers {
		header.Set(name, value)
	}
	text := cmp.Or(http.StatusText(status), "Error")
	switch {
	case r.NoBody, status < http.StatusMultipleChoices, header.Get("Content-Encoding") != "":
		return ""
	case strings.Contains(header.Get("Content-Type"), "json"):
		return fmt.Sprintf(`{"error":%q}`, text)
	}
	return text + "\n"
}

func (r *Reply) grpcStatus() Header { return grpcStatus(r.GRPC, cmp.Or(r.Body, "injected by chaos")) }
