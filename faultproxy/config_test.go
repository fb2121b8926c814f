package faultproxy_test

import (
	"cmp"
	"encoding/json"
	"reflect"
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

// roundTrip reads text, and requires that what it writes back reads the same.
func roundTrip[T any](t *testing.T, text string) (value T) {
	t.Helper()
	var again T
	check(t, json.Unmarshal([]byte(text), &value))
	check(t, json.Unmarshal(must(json.Marshal(value)), &again))
	if !reflect.DeepEqual(value, again) {
		t.Fatalf("%s came back as %s", text, must(json.Marshal(again)))
	}
	return value
}

func TestFaultsInJSONAndInWords(t *testing.T) {
	for text, want := range map[string]string{
		`{"hang":true,"id":"a","seed":18446744073709551615}`:                      "hang",
		`{"error":503,"match":{"method":"post","path":"/pay"},"probability":0.3}`: "error 503 on POST /pay (30%)",
		`{"error":{"grpc":"UNAVAILABLE","retry_after":"2s"},"at":"response"}`:     "error grpc unavailable at response",
		`{"latency":"300ms","jitter":"50ms","first":2}`:                           "latency 300ms ±50ms (first 2)",
		`{"latency":{"p50":"40ms","p99":"2s"},"probability":"0%"}`:                "latency p50 40ms p99 2s (0%)",
		`{"bandwidth":"64 kb/s","truncate":0,"direction":"both"}`:                 "truncate 0B, bandwidth 64KB/s both ways",
		`{"slice":"1.5KiB","corrupt":true,"slow_close":"1s","probability":"7%"}`:  "corrupt 1%, slice 1536B, slow_close 1s (7%)",
		`{"drop":"reset","match":{"headers":{"Authorization":"secret"}}}`:         "drop reset on [Authorization]",
	} {
		fault := roundTrip[Fault](t, text)
		check(t, fault.Validate())
		equal(t, text, fault.String(), want)
	}
	equal(t, "JSON", string(must(json.Marshal(latency(3e8)))), `{"latency":{"delay":"300ms"}}`)
}

func TestConfigInJSON(t *testing.T) {
	config := roundTrip[Config](t, `{"stub":{"json":["a"],"latency":"5ms"},"tls":true,"cors":true}`)
	check(t, config.Validate())
	equal(t, "stub", string(config.Stub[0].JSON), `["a"]`)
	equal(t, "forward", roundTrip[Config](t, `{"forward":"a.test"}`).Forward[0], "a.test")
}

func TestBadFaultsAreRefused(t *testing.T) {
	const web, raw, scoped = `{"stub":{}}`, `{"upstream":"tcp://db:1"}`, `{"stub":{},"tls":true,"scope":{"path":"/a"}}`
	for _, c := range [][3]string{
		{web, `{}`, "needs an effect"},
		{web, `{"hnag":true}`, `unknown key "hnag"`},
		{web, `{"latency":300}`, "latency: 300 is not a duration"},
		{web, `{"latency":"-1s"}`, "negative"},
		{web, `{"latency":{"p50":"2s","p99":"1s"}}`, "below p50"},
		{web, `{"latency":{"p50":"2s"}}`, "both p50 and p99"},
		{web, `{"hang":true,"jitter":"1s"}`, "jitter needs"},
		{web, `{"hang":true,"probability":30}`, "not a share"},
		{web, `{"hang":true,"probability":"NaN"}`, "not a share"},
		{web, `{"hang":true,"error":500}`, "exclude each other"},
		{web, `{"hang":true,"direction":"both"}`, "tcp://"},
		{web, `{"hang":true,"match":{"path":"pay"}}`, "must start with /"},
		{web, `{"bandwidth":"0KB/s"}`, "above zero"},
		{web, `{"bandwidth":"1KB/s","at":"body"}`, "at places"},
		{web, `{"truncate":"1e99GB"}`, "not a size"},
		{web, `{"error":99}`, "200 to 599"},
		{web, `{"error":503,"at":"body"}`, "only a grpc error"},
		{web, `{"error":{"status":503,"headers":{"a":"b\r\nc: d"}}}`, "line break"},
		{web, `{"drop":"rst"}`, "reset, close"},
		{web, `{"refuse":true,"probability":0.5}`, "no selector"},
		{web, `{"tls":"expired"}`, "add tls: true"},
		{web, `{"refuse":true,"scope":{"path":"/a"}}`, "outside the scope"},
		{scoped, `{"refuse":true}`, "outside the scope"},
		{scoped, `{"tls":"stall"}`, "outside the scope"},
		{raw, `{"error":503}`, "error needs a protocol"},
		{raw, `{"hang":true,"match":{"path":"/"}}`, "match needs to see calls"},
		{raw, `{"hang":true,"at":"body"}`, "needs HTTP"},
	} {
		var fault Fault
		err := json.Unmarshal([]byte(c[1]), &fault)
		failsWith(t, cmp.Or(err, roundTrip[Config](t, c[0]).Check(fault)), c[2])
	}
}

func TestBadConfigsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                                           "exactly one",
		`{"upstream":"localhost:80"}`:                  "not a URL",
		`{"upstream":"mongodb://db:27017"}`:            "must start with one of",
		`{"upstream":"tcp://db"}`:                      "needs a port",
		`{"upstream":"http://db:99999"}`:               "needs a port",
		`{"upstream":"http://me:secret@db"}`:           "must not hold a user name or password",
		`{"upstream":"tcp://db:1","cors":true}`:        "need HTTP",
		`{"upstream":"http://db","upstream_tls":{}}`:   "https://",
		`{"stub":{},"listen":"8080"}`:                  "not a host:port",
		`{"stub":{"capacity":1}}`:                      "needs a latency",
		`{"stub":{},"tls":{"cert":"a.pem"}}`:           "both cert and key",
		`{"stub":{},"tls":{"client_ca":"absent.pem"}}`: "absent.pem",
		`{"forward":"https://api.test"}`:               "not a host",
	} {
		_, err := faultproxy.Start(roundTrip[Config](t, text))
		failsWith(t, err, want)
	}
	own := listen(t)
	_, err := faultproxy.Start(Config{Upstream: own.config("tcp").Upstream, Listener: own.TCPListener})
	failsWith(t, err, "its own upstream")
}

func TestGlobs(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"/a", "/a?q", true}, {"/a", "/ab", false}, {"/a*", "/a/b/c", true}, {"/*/c", "/a/b/c", true}, {"/a*a", "/a", false},
		{"*b*b", "/bb", true}, {"/a?q=*", "/a?q=1", true}, {"/a?q=*", "/a", false}, {"/[a]", "/a", false}, {"/é t", "/%C3%A9%20t", true},
	} {
		equal(t, c.pattern+" on "+c.path, (&faultproxy.Match{Path: c.pattern}).Matches(&Call{Path: c.path}), c.want)
	}
}
