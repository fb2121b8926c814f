package faultproxy

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Code is a gRPC status by its lower-case name, such as "unavailable". Empty means none.
type Code string

var codeNames = []string{
	"ok", "cancelled", "unknown", "invalid_argument", "deadline_exceeded", "not_found", "already_exists",
	"permission_denied", "resource_exhausted", "failed_precondition", "aborted", "out_of_range", "unimplemented",
	"internal", "unavailable", "data_loss", "unauthenticated",
}

// Values lists the names, in the order of their numbers.
func (Code) Values() []string { return slices.Clone(codeNames) }

// Number is the code's number on the wire, or -1 for none.
func (c Code) Number() int { return slices.Index(codeNames, string(c)) }

// UnmarshalText accepts a name in any case, or its number.
func (c *Code) UnmarshalText(text []byte) error {
	if n, err := strconv.Atoi(string(text)); err == nil && n >= 0 && n < len(codeNames) {
		text = []byte(codeNames[n])
	} else if strings.EqualFold(string(text), "canceled") {
		text = []byte("cancelled")
	}
	return setEnum(c, text)
}

// MarshalText writes the name.
func (c Code) MarshalText() ([]byte, error) { return []byte(c), nil }

const grpcContentType = "application/grpc"

// isGRPC leaves out gRPC-Web, which is ordinary HTTP to a proxy.
func isGRPC(contentType string) bool {
	rest, ok := strings.CutPrefix(contentType, grpcContentType)
	return ok && !strings.HasPrefix(rest, "-")
}

func grpcStatus(code Code, message string) Header {
	header := fmt.Sprintf("Grpc-Status: %d\r\n", code.Number())
	if message != "" {
		header += "Grpc-Message: " + url.PathEscape(message) + "\r\n"
	}
	return Header(header)
}

// grpcCode reads the status in a block of headers or trailers, if it has one.
func grpcCode(h Header) (code Code) {
	if text := h.Get("Grpc-Status"); text != "" && code.UnmarshalText([]byte(text)) != nil {
		return "unknown"
	}
	return code
}

// grpcPushback reads the pause that a gRPC client goes by, in place of Retry-After.
func grpcPushback(h Header) (pause time.Duration, given bool) {
	milliseconds, err := strconv.ParseUint(h.Get("Grpc-Retry-Pushback-Ms"), 10, 32)
	return time.Duration(milliseconds) * time.Millisecond, err == nil
}

var httpStatuses = map[Code]int{
	"ok": 200, "cancelled": 499, "invalid_argument": 400, "deadline_exceeded": 504, "not_found": 404, "already_exists": 409,
	"permission_denied": 403, "resource_exhausted": 429, "failed_precondition": 400, "aborted": 409, "out_of_range": 400,
	"unimplemented": 501, "unavailable": 503, "unauthenticated": 401,
}

// httpStatus is what a caller that does not speak gRPC gets for c.
func (c Code) httpStatus() int { return cmp.Or(httpStatuses[c], http.StatusInternalServerError) }
