package htmlreport

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/cmd/chaos/internal/display"
)

type figure struct{ Name, Value string }

// figureNames words the keys of [assert.Result.Measured] that do not explain themselves.
var figureNames = map[string]string{
	"accepted":              "requests accepted",
	"amplification":         "calls per request, against the baseline",
	"availability":          "requests served",
	"call_share":            "calls, as a share of the usual",
	"calls_from":            "calls to the failing dependency",
	"calls_to":              "calls to its standby",
	"cooldown_ms":           "shortest time open",
	"demand":                "most calls wanted at once",
	"duplicates":            "writes made twice",
	"fallbacks":             "requests that got the fallback",
	"fired":                 "alerts that fired",
	"gap_ms":                "time without a record",
	"given_up":              "calls given up",
	"hits":                  "calls hit by the fault",
	"late":                  "requests sent late",
	"least_left_ms":         "least time left",
	"lines":                 "lines printed",
	"longest_ms":            "longest wait",
	"lost":                  "requests lost",
	"max":                   "highest reading",
	"max_attempts":          "most attempts by one request",
	"max_ms":                "slowest request",
	"met_after_ms":          "condition met after",
	"min":                   "lowest reading",
	"min_attempts":          "fewest attempts by one request",
	"most_left_ms":          "most time left",
	"nines":                 "nines of availability",
	"not_judged":            "calls too recent to judge",
	"not_needed":            "requests that needed no fallback",
	"not_sent":              "requests not sent",
	"p50_ms":                "median latency",
	"p90_ms":                "90% were done within",
	"p95_ms":                "95% were done within",
	"p99_ms":                "99% were done within",
	"parts":                 "parts that the phase was judged in",
	"peak_concurrent":       "most calls at once",
	"peak_probes":           "most probes at once",
	"reached_twice":         "writes that arrived twice",
	"repeats_under_key":     "writes repeated under one key",
	"replays":               "repeats by the client library",
	"requests_without_call": "requests that made no call",
	"runner_lag_ms":         "chaos itself was held up for",
	"shortest_ms":           "shortest wait",
	"sightings":             "times the alert was seen",
	"slowest_ms":            "slowest request",
	"stalled":               "calls stalled",
	"starved_ms":            "the service lacked CPU for",
	"success_rate":          "requests with the expected answer",
	"timeout_ms":            "typical wait before giving up",
	"trials":                "times half-open",
	"value":                 "reading",
}

func figures(check assert.Result) []figure {
	var all []figure
	for _, key := range slices.Sorted(maps.Keys(check.Measured)) {
		name := cmp.Or(figureNames[key], strings.ReplaceAll(strings.TrimSuffix(key, "_ms"), "_", " "))
		if number, isPause := strings.CutPrefix(name, "pause "); isPause {
			name = "pause before retry " + number
		}
		all = append(all, figure{name, withUnit(key, check.Measured[key])})
	}
	return all
}

func withUnit(key string, number float64) string {
	switch {
	case strings.HasSuffix(key, "_ms"):
		return display.Duration(display.FromMillis(number))
	case key == "availability", strings.HasSuffix(key, "_rate"), strings.HasSuffix(key, "_share"):
		// With fewer decimals, one failure in a long run would read as 100%.
		if number > 0.999 {
			return rounded(100*number, 4) + "%"
		}
		return rounded(100*number, 1) + "%"
	case key == "amplification":
		return rounded(number, 2) + "×"
	}
	return rounded(number, 3)
}

func rounded(number float64, decimals int) string {
	unit := math.Pow10(decimals)
	return strconv.FormatFloat(math.Round(number*unit)/unit, 'f', -1, 64)
}
