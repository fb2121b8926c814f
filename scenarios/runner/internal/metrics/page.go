package metrics

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"

	"github.com/chaos/chaos/assert/history"
)

// A page is read line by line, as the Prometheus server reads it. The parser of prometheus/common builds typed
// families, and so refuses pages that the server takes. The server's own would bring its whole module into the builds
// of those who use our library.
const (
	quotedText = `"(?:[^"\\]|\\.)*"`
	bareName   = `[a-zA-Z_:][a-zA-Z0-9_:]*`
	// labelItem is a label with its value, or a metric's quoted name.
	labelItem = `(` + bareName + `|` + quotedText + `)\s*(?:=\s*(` + quotedText + `))?`
)

var (
	// What follows the value is a timestamp or an exemplar.
	sampleLine = regexp.MustCompile(`^(` + bareName + `)?\s*(?:\{((?:[^"}]|` + quotedText + `)*)\}|\s)\s*(\S+)`)
	labelItems = regexp.MustCompile(labelItem)
	typeLine   = regexp.MustCompile(`^#\s*TYPE\s+(` + bareName + `|` + quotedText + `)\s+(\w+)`)
	unescaper  = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n")
)

// readPage returns the series with a name and labels from a page in Prometheus's text format or in OpenMetrics.
func readPage(page io.Reader, name string, labels map[string]string) ([]history.Series, error) {
	text, err := io.ReadAll(page)
	if err != nil {
		return nil, err
	}
	var found []history.Series
	types, seen := map[string]string{}, map[string]bool{}
	number, isPage := 0, false
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		number++
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			if declared := typeLine.FindStringSubmatch(line); declared != nil {
				types[unquote(declared[1])] = declared[2]
			}
			continue
		}
		// One line is enough to tell a page of metrics from a login page. Parsing all would take long on a large one.
		if isPage && line[0] != '{' && !strings.HasPrefix(line, name) {
			continue
		}
		series, value, ok := parseSample(line)
		if !ok {
			return nil, fmt.Errorf("line %d is not in Prometheus's text format: %.60q", number, line)
		}
		isPage = true
		if id := series.String(); string(series[model.MetricNameLabel]) == name && hasLabels(series, labels) && !seen[id] {
			seen[id] = true
			found = append(found, history.Series{Labels: id, Value: value.String(), Counter: isCounter(name, types)})
		}
	}
	return found, nil
}

func parseSample(line string) (model.Metric, model.SampleValue, bool) {
	parts := sampleLine.FindStringSubmatch(line)
	if parts == nil {
		return nil, 0, false
	}
	series := model.Metric{model.MetricNameLabel: model.LabelValue(parts[1])}
	for _, item := range labelItems.FindAllStringSubmatch(parts[2], -1) {
		switch name, value := item[1], item[2]; {
		case value != "":
			series[model.LabelName(unquote(name))] = model.LabelValue(unquote(value))
		case name[0] == '"':
			series[model.MetricNameLabel] = model.LabelValue(unquote(name))
		default:
			return nil, 0, false
		}
	}
	value, err := strconv.ParseFloat(parts[3], 64)
	return series, model.SampleValue(value), err == nil && series[model.MetricNameLabel] != ""
}

func unquote(text string) string {
	if text[0] != '"' {
		return text
	}
	return unescaper.Replace(text[1 : len(text)-1])
}

// hasLabels compares bounds as numbers, since libraries and versions of Prometheus differ on "1" and "1.0".
func hasLabels(series model.Metric, labels map[string]string) bool {
	for name, want := range labels {
		got := string(series[model.LabelName(name)])
		isBound := name == model.BucketLabel || name == model.QuantileLabel
		if got != want && (!isBound || !sameNumber(got, want)) {
			return false
		}
	}
	return true
}

func sameNumber(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return cmp.Or(errX, errY) == nil && x == y
}

var counterSuffix = regexp.MustCompile(`_(total|count|sum|bucket)$`)

// isCounter goes by the declared type, where there is one.
func isCounter(name string, types map[string]string) bool {
	switch own, family := types[name], types[counterSuffix.ReplaceAllString(name, "")]; {
	case own != "" && own != "untyped" && own != "unknown":
		return own == "counter"
	case own == "" && (family == "counter" || family == "histogram" || family == "summary"):
		return true
	}
	return namedAsCounter(name)
}

// namedAsCounter leaves out a bare _count, which is as often a gauge, such as thread_count.
func namedAsCounter(name string) bool { return counterName.MatchString(name) }

var counterName = regexp.MustCompile(`_(total|bucket|sum|(seconds|bytes)_count)$`)
