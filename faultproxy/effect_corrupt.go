package faultproxy

import "strings"

// Corruption is the share of bytes to damage, from 0 to 1. It is written as a [Probability], or as true for 1%.
type Corruption float64

// UnmarshalText reads true, false, a fraction or a percentage.
func (c *Corruption) UnmarshalText(text []byte) error {
	switch strings.ToLower(string(text)) {
	case "true":
		*c = 0.01
	case "false":
		*c = 0
	default:
		return (*Probability)(c).UnmarshalText(text)
	}
	return nil
}

// MarshalText writes a percentage.
func (c Corruption) MarshalText() ([]byte, error) { return Probability(c).MarshalText() }

var corruptEffect = effect{
	key:      "corrupt",
	present:  func(f *Fault) bool { return f.Corrupt != 0 },
	describe: func(f *Fault) string { return Probability(f.Corrupt).String() },
}
