package scenarios_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/scenarios"
)

const clean = `name: Café outage
services:
  shop:
    command: ./shop
    dir: my shop
    files:
      a.conf: |
        one
        two
proxies:
  pay: {stub: {status: 200}}
target: http://127.0.0.1:8080
traffic:
  buy: {request: POST /caf%C3%A9%20menu, rate: 10/s, timeout: 90s}
phases:
  - for: 5s
    faults: [{proxy: pay, latency: 300ms, hang: true, probability: 0.3}]
    expect: [{recovers: {}}]
`

func TestFilesAsPeopleSaveAndTypeThem(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(clean)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	variants := []string{"\ufeff" + clean, utf16(unicode.LittleEndian), utf16(unicode.BigEndian), clean + "---\n", clean + "...\n", strings.TrimSpace(clean)}
	for _, change := range [][2]string{
		{"\n", "\r\n"}, {"\n", "\r"}, {"name: Café outage", "--- \nname: 'Café outage' # a comment"},
		{"POST ", "post   "}, {"%20", " "},
		{"300ms", "300 ms"}, {"300ms", "300\u00a0MS"}, {"300ms", "0.3s"}, {"90s", "1m 30s"}, {"90s", "90 seconds"}, {"90s", "1.5 min"},
		{"10/s", "600/m"}, {"10/s", "10 / sec"}, {"10/s", "10 rps"}, {"10/s", "1/100ms"}, {"10/s", "10 req/s"}, {"10/s", "600 per minute"},
		{"true", "True"}, {"true", "yes"}, {"0.3}", "30%}"}, {"0.3}", "'30 %'}"},
		{"{status: 200}", "200"}, {"{status: 200}", `[{status: "200"}]`}, {"proxy: pay, ", ""},
		{"[{recovers: {}}]", "[recovers]"}, {"[{recovers: {}}]", "{recovers: }"},
		{"latency: 300ms", "<<: [&slow {latency: 300ms}, {latency: 1s, hang: false}]"},
	} {
		variants = append(variants, strings.ReplaceAll(clean, change[0], change[1]))
	}
	want := load(t, clean)
	for _, text := range variants {
		got := load(t, text)
		got.Phases[1].Expect[0].Line = want.Phases[1].Expect[0].Line
		equal(t, got, want)
	}
}

func TestDefaults(t *testing.T) {
	here, _ := filepath.Abs(".")
	s := load(t, `
services: {b: {command: x}, a: {command: [x, ""], dir: my shop}}
proxies: {pay: {remote: {pods: {selector: a=b}}}}
target: http://h
traffic: {r: {request: /}, b: {browser: {url: /, wait_for: main}}, c: {command: x}, o: {observe: pay}}
setup: {command: x}
abort_if: {p99: 1s}
phases:
  - {for: 1s, actions: {kill_pod: {selector: a=b}}, expect: [breaker_opens]}
  - {name: baseline, for: 1s}
`)
	equal(t, []string{s.Name, s.Dir}, []string{"s", here})
	equal(t, s.Services, []scenarios.Service{
		{Name: "b", Command: scenarios.Command{Shell: "x"}, Dir: here, ReadyTimeout: 30 * time.Second},
		{Name: "a", Command: scenarios.Command{Args: []string{"x", ""}}, Dir: filepath.Join(here, "my shop"), ReadyTimeout: 30 * time.Second},
	})
	equal(t, s.Traffic, []scenarios.Traffic{
		{Name: "r", HTTP: scenarios.HTTP{Request: &scenarios.Request{Method: "GET", URL: "/"}}, Rate: 20, Timeout: 10 * time.Second},
		{Name: "b", Browser: &scenarios.Browser{URL: "/", WaitFor: "main"}, WaitFor: "main", Rate: 1, Timeout: 10 * time.Second},
		{Name: "c", Command: &scenarios.Command{Shell: "x"}, Dir: here},
		{Name: "o", Observe: "pay"},
	})
	equal(t, []int{s.Proxies[0].Remote.Pods.Port, s.Phases[1].Actions[0].KillPod.Count}, []int{8474, 1})
	equal(t, []time.Duration{s.Setup[0].Timeout, s.AbortIf[0].Window}, []time.Duration{30 * time.Second, 5 * time.Second})
	equal(t, s.Phases[0], scenarios.Phase{Name: "before baseline", For: 12 * time.Second, Baseline: true})
	equal(t, s.Phases[2].Baseline, false)
	equal(t, s.Expectations(), []assert.Expectation{{Phase: "phase 1", Check: &assert.BreakerOpens{Calls: assert.Calls{Proxy: "pay"}}, File: "s.yaml", Line: 9}})

	s = load(t, prelude+"phases: [{for: 1s}, {for: 1s}, {for: 1s, actions: {kill: shop}}]")
	equal(t, []bool{s.Phases[0].Baseline, s.Phases[1].Baseline, s.Phases[2].Baseline}, []bool{true, true, false})
}

func TestTextAndJSONKeepTheirSource(t *testing.T) {
	s := load(t, `
vars: {zip: 01234, v: 1.10, day: 2024-06-20, country: NO, hex: 0x1F, n: 7}
traffic:
  a:
    request: http://h
    json:
      z: 01234
      y: [1.10, "1", 12345678901234567890, True, no, null, 2024-06-20, <b>]
      plain: ${var.n}
      quoted: "${var.n}"
`)
	equal(t, s.Vars, map[string]string{"zip": "01234", "v": "1.10", "day": "2024-06-20", "country": "NO", "hex": "0x1F", "n": "7"})
	equal(t, string(s.Traffic[0].JSON), `{"z":"01234","y":[1.10,"1",12345678901234567890,true,"no",null,"2024-06-20","<b>"],"plain":7,"quoted":"7"}`)
}

func TestRatesReadBackAsWritten(t *testing.T) {
	for _, text := range []string{"1/h", "7/h", "1/m", "30/m", "1/s", "2.5/s", "1000000/s"} {
		var rate scenarios.Rate
		if err := rate.UnmarshalText([]byte(text)); err != nil {
			t.Error(err)
		}
		equal(t, rate.String(), text)
	}
}
