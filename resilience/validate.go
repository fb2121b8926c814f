package resilience

import (
	"fmt"
	"time"
)

func notNegative[N int | float64 | time.Duration](field string, value N) error {
	if value >= 0 {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be 0 or more", field, value)
}

func fraction(field string, value float64) error {
	if value >= 0 && value <= 1 {
		return nil
	}
	return fmt.Errorf("%s is %v; it must be from 0 to 1 (write 50%% as 0.5)", field, value)
}

func require(holds bool, format string, args ...any) error {
	if holds {
		return nil
	}
	return fmt.Errorf(format, args...)
}

func mustBeValid(err error) {
	if err != nil {
		panic(fmt.Errorf("resilience: %w", err))
	}
}
