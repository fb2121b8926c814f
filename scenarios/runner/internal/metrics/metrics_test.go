package metrics

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestPages(t *testing.T) {
	type labels = map[string]string
	for _, c := range []struct {
		page, name string
		labels     labels
		want       string
	}{
		{"# TYPE t histogram\nt_bucket{le=\"1.0\"} 3\nt_bucket{le=\"+Inf\"} 4\n", "t_bucket", labels{"le": "1.0"}, "[3 counter]"},
		{"t_bucket{le=\"1\"} 3\n", "t_bucket", labels{"le": "1.0"}, "[3 counter]"},
		{"v{version=\"1.10\"} 1\n", "v", labels{"version": "1.1"}, "[]"},
		{"# TYPE c counter\nc{a=\"1\"} 1\n# TYPE c counter\nc{a=\"2\"} 2\n", "c", nil, "[1 counter 2 counter]"},
		{"# TYPE c counter\nc_total 7 1.5e9 # {trace_id=\"a\"} 1 1.5e9\n# EOF\n", "c_total", nil, "[7 counter]"},
		{"# TYPE t histogram\nt{quantile=\"0.5\",} 0.25\nt_count 2\n", "t", labels{"quantile": "0.5"}, "[0.25]"},
		{"# TYPE \"a.b é\" counter\n{\"a.b é\",\"x.y\"=\"} \\\"#\"} 5\n", "a.b é", labels{"x.y": `} "#`}, "[5 counter]"},
		{"\ufeff# TYPE g_total gauge\r\n\tg_total { a = \"1\" }  -Inf\r\ng_total_more 1", "g_total", nil, "[-Inf]"},
		{"thread_count 3\nthread_count 4\n", "thread_count", nil, "[3]"},
		{"<html>Sign in</html>\n", "c", nil, "line 1 is not"},
		{"a 1\nc{x=1} 1\n", "c", nil, "line 2 is not"},
		{"c{x=\"1\"\n", "c", nil, "line 1 is not"},
	} {
		series, err := readPage(strings.NewReader(c.page), c.name, c.labels)
		var values []string
		for _, s := range series {
			values = append(values, s.Value)
			if s.Counter {
				values = append(values, "counter")
			}
		}
		if got := fmt.Sprint(values); got != c.want && (err == nil || !strings.HasPrefix(err.Error(), c.want)) {
			t.Errorf("%q gives %s, %v; want %s", c.page, got, err, c.want)
		}
	}
}

func TestSelectors(t *testing.T) {
	for query, want := range map[string][]string{
		`vector(1) + 1e3`: nil,
		`sum by (up) (rate(a_total{x="} b"}[5m:1m] offset 1h)) / ON(up) group_left c:d`: {`a_total{x="} b"}`, "c:d"},
		`label_replace(a, "x", 'b', "", "") or {"c.d"} # e`:                             {"a", `{"c.d"}`},
		`max(order_depth) without (up) > bool info_count and nan_total @ end()`:         {"order_depth", "info_count", "nan_total"},
		`a and by_user unless standby`:                                                  {"a", "by_user", "standby"},
	} {
		if got := selectors(query); !slices.Equal(got, want) {
			t.Errorf("%s reads %q, want %q", query, got, want)
		}
	}
}
