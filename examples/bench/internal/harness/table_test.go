//go:build linux

package harness

import "testing"

func TestRatioIsThatOfTheValuesBesideIt(t *testing.T) {
	// The median of the three rounds' own ratios is 3.
	got := Row{Name: "CPU", Unit: " µs", Decimals: 1}.format([]float64{3, 6.04, 9}, "nginx", []float64{1, 4, 3})
	if want := "| CPU | 6.0 µs | nginx 3.0 µs | 2.00× | 1.51–3.00× |\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
