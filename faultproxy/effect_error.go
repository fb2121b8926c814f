package faultproxy

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// Reply is the answer that an error fault gives. It needs a Status or a GRPC code.
type Reply struct {
	Status     int               `yaml:"status" chaos:"short" doc:"The HTTP status, from 200 to 599."`
	Body       string            `yaml:"body" doc:"The response body, or the gRPC message."`
	Headers    map[string]string `yaml:"headers" doc:"Response headers."`
	RetryAfter time.Duration     `yaml:"retry_after" chaos:"positive" doc:"Sent as Retry-After, rounded up to whole seconds."`
	GRPC       Code              `yaml:"grpc" doc:"The gRPC status, such as unavailable."`
}

// Validate refuses a reply that cannot be sent.
func (r Reply) Validate() error {
	if r.Status == 0 && r.GRPC == "" {
		return errors.New("error needs a status, such as 503, or a grpc code, such as unavailable")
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
		if f.Error.GRPC != "" {
			return "grpc " + string(f.Error.GRPC)
		}
		return strconv.Itoa(f.Error.Status)
	},
	check: func(c Config, _ *Fault) error {
		if c.Protocol() == TCP {
			return errors.New("error needs HTTP, and this proxy is raw TCP; use drop or hang, or an http:// upstream")
		}
		return nil
	},
}
