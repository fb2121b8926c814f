package metrics

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/chaos/chaos/assert"
)

// age is the longest time since Prometheus scraped a series that the check's query reads, by Prometheus's own clock.
// An answer does not tell, as it carries the time of the question. It is 0 if the query reads no series.
func (r Reader) age(ctx context.Context, check *assert.Metric) (time.Duration, error) {
	ask := func(query string) (model.Vector, error) {
		vector, err := r.Read(ctx, &assert.Metric{URL: check.URL, Headers: check.Headers, PromQL: query})
		if err != nil {
			return nil, fmt.Errorf("asking when it was scraped: %w", err)
		}
		return vector, nil
	}
	var read []string
	for _, selector := range selectors(check.PromQL) {
		if selector[0] != '{' {
			read = append(read, selector)
			continue
		}
		// timestamp() refuses series that differ only in their name, so each name is asked about apart.
		names, err := ask("count by (__name__) (" + selector + ")")
		if err != nil {
			return 0, err
		}
		for _, series := range names {
			read = append(read, fmt.Sprintf("{__name__=%q,%s", series.Metric[model.MetricNameLabel], selector[1:]))
		}
	}
	if len(selectors(check.PromQL)) == 0 {
		return 0, nil
	}
	// That a series is missing is as old as the last scrape of any target.
	query := "min(timestamp(up))"
	if len(read) > 0 {
		var oldest []string
		for i, selector := range read {
			oldest = append(oldest, fmt.Sprintf(`label_replace(min(timestamp(%s)), "selector", "%d", "", "")`, selector, i))
		}
		query = "min(" + strings.Join(oldest, " or ") + ") or " + query
	}
	vector, err := ask("time() - (" + query + ")")
	if err != nil || len(vector) == 0 {
		return 0, err
	}
	return max(time.Duration(float64(vector[0].Value)*float64(time.Second)), time.Millisecond), nil
}

const (
	promString   = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`"
	promMatchers = `\{(?:` + promString + `|[^}])*\}`
)

// promToken finds selectors, in its one group. The choices before it take whatever else could hold a name.
var promToken = regexp.MustCompile(strings.Join([]string{
	promString,
	`#.*`,
	`\[[^\]]*\]`,
	`[0-9.][\w.]*`,
	`(?i:(?:\w+\s+)??\b(?:by|without))\s*\([^)]*\)`,
	`(?i:on|ignoring|group_left|group_right)\s*\([^)]*\)`,
	bareName + `\s*\(`,
	`(?i:and|or|unless|bool|offset|atan2|group_left|group_right|inf|nan)\b`,
	`(` + bareName + `(?:\s*` + promMatchers + `)?|` + promMatchers + `)`,
}, "|"))

// selectors lists the series selectors of a query, without their ranges and offsets.
func selectors(query string) (found []string) {
	for _, token := range promToken.FindAllStringSubmatch(query, -1) {
		if token[1] != "" && !slices.Contains(found, token[1]) {
			found = append(found, token[1])
		}
	}
	return found
}

var plainSum = regexp.MustCompile(`^\s*sum\s*(?:(?:by|without)\s*\([^)]*\)\s*)?\(\s*(` + bareName + `)\s*(?:` + promMatchers + `)?\s*\)\s*(?:(?:by|without)\s*\([^)]*\)\s*)?$`)

// summedMetric is the name of the metric in a query that is nothing but its sum, or else empty.
func summedMetric(query string) string {
	if parts := plainSum.FindStringSubmatch(query); parts != nil {
		return parts[1]
	}
	return ""
}
