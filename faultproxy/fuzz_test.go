package faultproxy_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

// survivesJSON requires that whatever is accepted is written in a form that is accepted, and then stays the same.
func survivesJSON[T interface{ Validate() error }](t *testing.T, text string) {
	var first, second T
	if json.Unmarshal([]byte(text), &first) != nil || first.Validate() != nil {
		return
	}
	written, err := json.Marshal(first)
	check(t, err)
	if err := json.Unmarshal(written, &second); err != nil {
		t.Fatalf("%s was written as %s: %v", text, written, err)
	}
	check(t, second.Validate())
	again, err := json.Marshal(second)
	check(t, err)
	if string(again) != string(written) {
		t.Fatalf("%s was written as %s, and that as %s", text, written, again)
	}
}

func FuzzFaultJSON(f *testing.F) {
	f.Add(`{"latency":"300ms","jitter":"50ms","probability":"30%","match":{"method":"post","path":"/a*"}}`)
	f.Add(`{"latency":{"p50":"40ms","p99":"2s"},"first":3}`)
	f.Add(`{"error":{"status":429,"retry_after":"2s","headers":{"A":"b"}},"at":"response"}`)
	f.Add(`{"error":{"grpc":"unavailable"}}`)
	f.Add(`{"bandwidth":"1.5 KiB/s","truncate":"1KB","corrupt":0.01,"slice":"8B","direction":"both"}`)
	f.Fuzz(survivesJSON[faultproxy.Fault])
}

func FuzzConfigJSON(f *testing.F) {
	f.Add(`{"upstream":"https://[::1]:8443/v2","listen":":0","tls":true,"scope":{"host":"*.test:80"}}`)
	f.Add(`{"stub":[{"match":{"path":"/a"},"json":{"a":[1]},"latency":"1ms","capacity":2},{"status":404}]}`)
	f.Add(`{"forward":"*.test"}`)
	f.Fuzz(survivesJSON[faultproxy.Config])
}

func FuzzGlobAgreesWithRegexp(f *testing.F) {
	f.Add("/a*b*c", "/abbcbc")
	f.Add("*a*a", "a")
	f.Add("/a**", "/a/b")
	f.Fuzz(func(t *testing.T, pattern, path string) {
		reference, err := regexp.Compile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, `.*`) + `$`)
		if err != nil || pattern == "" || strings.ContainsAny(pattern+path, "?%\uFFFD") {
			return // a query or an escape has rules of its own, and regexp reads bad UTF-8 as U+FFFD
		}
		match := faultproxy.Match{Path: pattern}
		if got := match.Matches(&faultproxy.Call{Path: path}); got != reference.MatchString(path) {
			t.Fatalf("%q on %q: %v", pattern, path, got)
		}
	})
}
