package faultproxy

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Size is a number of bytes, written as 512, 512B, 64KB, 1.5MB or 4KiB. A KB is 1,000 bytes and a KiB 1,024.
type Size int64

var sizeUnits = []struct {
	name  string
	bytes Size
}{{"GB", 1e9}, {"MB", 1e6}, {"KB", 1e3}, {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", 1 << 10}, {"B", 1}, {"", 1}}

// UnmarshalText reads a number and an optional unit.
func (s *Size) UnmarshalText(text []byte) error {
	for _, unit := range sizeUnits {
		number, ok := strings.CutSuffix(strings.ToUpper(string(text)), strings.ToUpper(unit.name))
		value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		value *= float64(unit.bytes)
		if ok && err == nil && value >= 0 && value <= 1e15 {
			*s = Size(math.Round(value))
			return nil
		}
	}
	return fmt.Errorf("%q is not a size, such as 512B, 64KB or 1MiB", text)
}

// MarshalText writes what String returns.
func (s Size) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// String uses a unit that divides s exactly.
func (s Size) String() string {
	for _, unit := range sizeUnits {
		if s != 0 && s%unit.bytes == 0 {
			return fmt.Sprint(int64(s/unit.bytes), unit.name)
		}
	}
	return "0B"
}

// Rate is a number of bytes a second, written as 64KB/s.
type Rate int64

// UnmarshalText reads a size above zero, followed by /s.
func (r *Rate) UnmarshalText(text []byte) error {
	var size Size
	amount, ok := strings.CutSuffix(string(text), "/s")
	if !ok || size.UnmarshalText([]byte(amount)) != nil || size == 0 {
		return fmt.Errorf("%q is not a rate above zero, such as 64KB/s", text)
	}
	*r = Rate(size)
	return nil
}

// MarshalText writes what String returns.
func (r Rate) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

func (r Rate) String() string { return Size(r).String() + "/s" }

// Probability is a share from 0 to 1, written as 0.3 or 30%.
type Probability float64

// UnmarshalText reads a fraction or a percentage.
func (p *Probability) UnmarshalText(text []byte) error {
	number, percent := strings.CutSuffix(string(text), "%")
	number = strings.TrimSpace(number)
	if percent {
		number += "e-2" // exact, where dividing by 100 is not
	}
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || !Probability(value).valid() {
		return fmt.Errorf("%q is not a share from 0 to 1, such as 0.3 or 30%%", text)
	}
	*p = Probability(value)
	return nil
}

// MarshalText writes what String returns.
func (p Probability) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func (p Probability) String() string {
	return strconv.FormatFloat(math.Round(float64(p)*1e14)/1e12, 'f', -1, 64) + "%"
}

func (p Probability) valid() bool { return p >= 0 && p <= 1 }

type enum interface {
	~string
	Values() []string
}

func setEnum[E enum](e *E, text []byte) error {
	value := strings.ToLower(string(text))
	if !slices.Contains((*e).Values(), value) {
		return fmt.Errorf("%q is not one of %s", text, strings.Join((*e).Values(), ", "))
	}
	*e = E(value)
	return nil
}

// validateEnum accepts the zero value, which stands for the default.
func validateEnum[E enum](key string, e E) error {
	if e == "" || slices.Contains(e.Values(), string(e)) {
		return nil
	}
	return fmt.Errorf("%s: %q is not one of %s", key, string(e), strings.Join(e.Values(), ", "))
}
