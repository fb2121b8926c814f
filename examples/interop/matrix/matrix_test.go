package matrix

import (
	"slices"
	"testing"

	"github.com/chaos/chaos/examples/internal/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

func TestMatrix(t *testing.T) {
	cells, err := Cells()
	if err != nil {
		t.Fatal(err)
	}
	for _, cell := range cells {
		t.Run(cell.Name, func(t *testing.T) {
			t.Parallel()
			e2e.Require(t, cell.Programs...)
			if slices.Contains(cell.Programs, "npm") {
				e2e.RequirePackages(t, "examples/node-opossum")
			}
			e2e.Run(t, cell.Case)
		})
	}
}
