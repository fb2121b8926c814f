package assert

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert/history"
)

// Status is an HTTP status ("200"), a class of them ("2xx") or the name of a gRPC code ("unavailable").
type Status string

var (
	httpStatus = regexp.MustCompile(`^[1-5](\d\d|xx)$`)
	grpcCodes  = strings.Fields(`ok cancelled unknown invalid_argument deadline_exceeded not_found already_exists
		permission_denied resource_exhausted failed_precondition aborted out_of_range unimplemented internal
		unavailable data_loss unauthenticated`)
)

// UnmarshalText reads any of the three forms, in any case.
func (s *Status) UnmarshalText(text []byte) error {
	value := strings.Replace(strings.ToLower(strings.TrimSpace(string(text))), "canceled", "cancelled", 1)
	if !httpStatus.MatchString(value) && !slices.Contains(grpcCodes, value) {
		return fmt.Errorf("%q is not a status, such as 200, 2xx or the gRPC code unavailable", text)
	}
	*s = Status(value)
	return nil
}

// MarshalText writes the status as it is read.
func (s Status) MarshalText() ([]byte, error) { return []byte(s), nil }

func (s Status) matches(r *history.Response) bool {
	code := strconv.Itoa(r.Status)
	return string(s) == code || string(s) == code[:1]+"xx" ||
		string(s) == strings.Replace(r.GRPC, "canceled", "cancelled", 1)
}

// Share is a fraction from 0 to 1, written as 0.99 or 99%.
type Share float64

// UnmarshalText reads a fraction or a percentage.
func (s *Share) UnmarshalText(text []byte) error {
	number := strings.TrimSpace(string(text))
	if digits, percent := strings.CutSuffix(number, "%"); percent {
		number = strings.TrimSpace(digits) + "e-2"
	}
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsNaN(value) || value < 0 || value > 1 {
		return fmt.Errorf("%q is not a share from 0 to 1, such as 0.99 or 99%%", text)
	}
	*s = Share(value)
	return nil
}

// MarshalText writes what String returns.
func (s Share) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// String writes a percentage.
func (s Share) String() string {
	return strconv.FormatFloat(math.Round(float64(s)*1e6)/1e4, 'f', -1, 64) + "%"
}
