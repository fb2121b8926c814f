package scenarios

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios/internal/bind"
)

// Rate is a number of requests per second, written as 20/s, 600/m or 1/5s.
type Rate float64

const (
	minRate = Rate(1.0 / 3600)
	maxRate = Rate(1_000_000)
)

var rateParts = regexp.MustCompile(`^(-?\d*\.?\d+)(?:(?:req|reqs|requests?)?(?:/|per)(\d*\.?\d*)([a-z]+)|[rq]p([sm]))$`)

// UnmarshalText reads a count and the time that it is spread over.
func (r *Rate) UnmarshalText(text []byte) error {
	compact := strings.ToLower(strings.Join(strings.Fields(string(text)), ""))
	if _, err := strconv.ParseFloat(compact, 64); err == nil {
		return fmt.Errorf("%s needs a unit, as in %[1]s/s or %[1]s/m", text)
	}
	notRate := fmt.Errorf("%q is not a rate, such as 20/s or 600/m", text)
	parts := rateParts.FindStringSubmatch(compact)
	if parts == nil {
		return notRate
	}
	if parts[2] == "" {
		parts[2] = "1"
	}
	amount, _ := strconv.ParseFloat(parts[1], 64) // too many digits give Inf, which is refused below
	period, err := bind.ParseDuration(parts[2] + parts[3] + parts[4])
	if err != nil || period <= 0 {
		return notRate
	}
	rate := Rate(amount / period.Seconds())
	if rate < minRate || rate > maxRate {
		return fmt.Errorf("%s is outside the limits, which are %v and %v", text, minRate, maxRate)
	}
	*r = rate
	return nil
}

// MarshalText writes what String returns.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// String uses the shortest period in which at least one request is due.
func (r Rate) String() string {
	period, unit := time.Second, "/s"
	switch {
	case r > 0 && r*60 < 1:
		period, unit = time.Hour, "/h"
	case r > 0 && r < 1:
		period, unit = time.Minute, "/m"
	}
	return strconv.FormatFloat(float64(r)*period.Seconds(), 'f', -1, 32) + unit
}

// Share is a fraction from 0 to 1, written 0.3 or 30%.
type Share float64

// UnmarshalText reads a fraction or a percentage.
func (s *Share) UnmarshalText(text []byte) error {
	return (*faultproxy.Probability)(s).UnmarshalText(text)
}

// MarshalText writes what String returns.
func (s Share) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s Share) String() string { return faultproxy.Probability(s).String() }
