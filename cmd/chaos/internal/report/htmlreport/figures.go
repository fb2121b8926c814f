package htmlreport

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

type figure struct{ Name, Value string }

// figureNames words the keys of [assert.Result.Measured] that do not explain themselves, without their units.
var figureNames = map[string]string{}

func figures(check assert.Result) []figure {
	var all []figure
	for _, key := range slices.Sorted(maps.Keys(check.Measured)) {
		number := check.Measured[key]
		name, value := key, rounded(number, 3)
		if stem, ok := strings.CutSuffix(key, "_ms"); ok {
			name, value = stem, display.Duration(display.FromMillis(number))
		} else if stem, ok := strings.CutSuffix(key, "_ratio"); ok {
			name, value = stem, rounded(100*number, 3)+"%"
		}
		all = append(all, figure{strings.ReplaceAll(name, "_", " "), value})
	}
	return all
}

func rounded(number float64, decimals int) string {
	unit := math.Pow10(decimals)
	return strconv.FormatFloat(math.Round(number*unit)/unit, 'f', -1, 64)
}
