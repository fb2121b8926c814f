package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chaos/chaos/scenarios"
)

// A refusal is a text with one mistake. The mark ‸ is where it must be reported.
type refusal struct{ text, want string }

func testRefusals(t *testing.T, before, after string, cases []refusal) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.want, func(t *testing.T) {
			head, tail, _ := strings.Cut(before+c.text+after, "‸")
			lines := strings.Split(head, "\n")
			place := fmt.Sprintf("%d:%d: ", len(lines), len([]rune(lines[len(lines)-1]))+1)
			got := problems(t, head+tail)
			if len(got) != 1 || !strings.HasPrefix(got[0], place) || !strings.Contains(got[0], c.want) {
				t.Errorf("%s\ngot  %q\nwant one at %s%s", c.text, got, place, c.want)
			}
		})
	}
}

func TestRefusesBadYAML(t *testing.T) {
	testRefusals(t, "version: 1\n", "\n", []refusal{
		{"phases:\n‸\t- for: 1s", "tabs"},
		{"phases:\n  - for: 1s\n‸\u00a0\u00a0  name: a\n   x: 1", "no-break spaces"},
		{"vars:\n  a:‸\u00a0b\n  c: d", "no-break spaces"},
		{"‸```", "Markdown fence"},
		{"proxies: {a: {upstream: ‸${env.A}}}", "${…} needs quotes"},
		{"proxies:\n  a: {stub: 200,\n    listen: \"${x}\", cors: ‸${env.A}}\nname: a", "${…} needs quotes"},
		{"traffic: {a: {request: /a‸?q=1}}", "with ? needs quotes"},
		{"proxies: {a: {scope: {path: ‸*.png}}}", "leading * as an alias"},
		{"name: a\nvars: ‸*nowhere", "no such anchor"},
		{"name: outage‸: payments", `holds ": "`},
		{"name: \"a\" ‸b", "closing quote"},
		{"name: ‸\"a\nseed: 1", "quote is not closed"},
		{"name: \"C:‸\\dir\"", "backslash"},
		{"name: ‸@home", "starts with @"},
		{"name: caf‸\xe9\nseed: 1", "save the file as UTF-8"},
		{"name: a‸\x00", "control character"},
		{"services:\n  a:\n    command: x\n    dir: y\n   ‸env: {}", "not indented like"},
		{"name: a\n‸name: b", `duplicate key "name"; it is already on line 2`},
		{"‸---\nname: b", "second document"},
		{"‸name:", "name has no value"},
		{"name: ‸null", "reads null as no value"},
		{"services: {a: {command: ‸! grep -q x log}}", "leading !"},
		{"name: ‸!include x", "leading !"},
		{"vars: {‸<<: 3}", "<< merges mappings"},
		{"services: {a: {‸command:x}}", "space after its colon"},
		{"abort_if: [{error_rate: ‸0,3}]", "as in 0.3"},
		{"abort_if:\n  - error_rate: ‸0,3", "decimals with a point"},
	})
}

func TestRefusesOtherFiles(t *testing.T) {
	testRefusals(t, "", "", []refusal{
		{"{\n\t\"title\": \"t\", \"description\": null,\n\t‸\"method\": []\n}", "Chaos Toolkit experiment"},
		{"version: 1.0.0\n‸steady-state-hypothesis: {}", "Chaos Toolkit experiment"},
		{"apiVersion: v1\n‸kind: Pod", "Kubernetes manifest"},
		{"‸- for: 1s", "a scenario is a mapping"},
	})
	equal(t, problems(t, "# nothing\n---\n"), []string{" the file is empty; chaos init writes one to start from"})
}

func TestRefusesBadSetUp(t *testing.T) {
	testRefusals(t, "", "\n", []refusal{
		{"version: ‸2", "reads version 1"},
		{"version: ‸0", "version 0 is not known"},
		{"‸phase: []", `did you mean "phases"?`},
		{"‸faults: []", "belongs under phases"},
		{"seed: ‸99999999999999999999", "too many digits"},
		{"warmup: ‸-1s", "negative"},
		{"services: ‸[a]", "expected a mapping"},
		{"services: {‸a: {dir: b}}", `needs the key "command"`},
		{"services: {a: {‸comand: b}}", `did you mean "command"?`},
		{"services: {a: {command: ‸[]}}", "command is empty"},
		{"services: {‸../a: {command: b}}", "cannot name a service"},
		{"services: {a: {command: b, ‸ready: 'localhost:80'}}", "must start with http://"},
		{"services: {a: {command: b, ‸ready: 'tcp://localhost'}}", "needs a port"},
		{"services: {a: {command: b, ‸env: {A=1: b}}}", "cannot name a variable"},
		{"services: {a: {command: b, ‸files: {../x: y}}}", "not a file below"},
		{"services: {a: {command: b, ‸files: {a/../../x: y}}}", "not a file below"},
		{"services: {a: {command: b, ‸files: {/etc/x: y}}}", "not a file below"},
		{`services: {a: {command: b, ‸files: {..\x: y}}}`, "not a file below"},
		{"services: {a: {command: b, files: {x: y}}, c: {command: d, files: {‸./x: z}}}", "also written on line 1"},
		{"proxies: {‸a: {}}", "exactly one of upstream"},
		{"proxies: {a: {‸upstream: 'http://h:99999'}}", "needs a port"},
		{"proxies: {a: {stub: 200, listen: ':81'}, b: {stub: 200, listen: ‸'localhost:81'}}", "proxy a listens there too"},
		{"proxies: {a: {upstream: ‸'${proxy.a.url}'}}", "leads back to proxy a"},
		{"proxies: {a: {upstream: ‸'http://localhost:81', listen: '127.0.0.1:81'}}", "leads back to proxy a"},
		{"proxies: {a: {‸remote: ['http://h', 'http://h']}}", "twice"},
		{"target: ‸localhost:8080", "must start with http://"},
		{"proxies: {db: {upstream: 'tcp://h:1'}}\ntarget: ‸${proxy.db.url}", `"tcp://127.0.0.1:`},
		{"traffic: {a: {request: ‸GET /}}", "a path needs a target"},
		{"traffic: {a: {browser: ‸/}}", "a path needs a target"},
		{"setup: [{request: ‸/login}]", "a path needs a target"},
		{"traffic: {a: {‸grpc: a.B/C}}", "grpc needs a target"},
		{"traffic: {‸request: 'http://h'}", "needs a name above it"},
		{"traffic: {a: {request: ‸GET checkout}}", "neither a path"},
		{"traffic: {‸a: {request: 'http://h', command: b}}", "exactly one of request"},
		{"traffic: {a: {command: b, ‸body: c}}", "body goes only with request"},
		{"traffic: {a: {request: 'http://h', json: ‸'{\"a\": 1}'}}", "JSON inside a text"},
		{"traffic: {a: {request: 'http://h', ‸headers: {A: \"b\\nc: d\"}}}", "line break"},
		{"traffic: {a: {request: 'http://h', rate: ‸20}}", "needs a unit, as in 20/s"},
		{"traffic: {a: {request: 'http://h', rate: ‸0/s}}", "outside the limits"},
		{"traffic: {a: {request: 'http://h', rate: ‸-5/s}}", "outside the limits"},
		{"traffic: {a: {request: 'http://h', rate: ‸1000001/s}}", "1/h and 1000000/s"},
		{"traffic: {a: {observe: ‸front}}", `no proxy named "front"; none is defined`},
		{"abort_if: [{‸promql: up}]", "promql needs a Prometheus"},
		{"abort_if: [‸{p99: 1s}]", "has no traffic"},
		{"abort_if: [{‸error_rate: 1}]", "would never trip"},
		{"setup: [{command: a, capture: {b: {‸regexp: '('}}}]", "missing closing )"},
		{"vars: {b: 1}\nsetup: [{command: a, capture: {‸b: c}}]", "also under vars"},
	})
}

func TestRefusesBadSubstitutions(t *testing.T) {
	const login = "\nsetup: [{command: login, capture: {token: t}}]"
	testRefusals(t, "", "\n", []refusal{
		{"name: ‸${env.CHAOS_TEST_UNSET}", "is not set"},
		{"name: ‸${env.A-b}", "put :- before a default"},
		{"name: ‸${port.a", "not closed"},
		{"name: ‸${port.a:-80}", "takes no default"},
		{"name: ‸${run.idd}", `did you mean "run.id"?`},
		{"vars: {speed: 1}\nname: ‸${var.sped}", "did you mean ${var.speed}?"},
		{"vars: {a: ‸'${var.nope}'}\nname: ${var.a}\nwarmup: ${var.a}", "pass --var nope=VALUE"},
		{"vars: {a: '${var.b}', b: ‸'${var.a}'}", "cycle: a uses b uses a"},
		{"proxies: {pay: {stub: 200}}\ntarget: ‸${proxy.pya.url}", `did you mean "pay"?`},
		{"proxies: {pay: {stub: 200}}\ntarget: ‸${proxy.pay}", "write ${proxy.pay.url}"},
		{"vars: {‸'${env.A}': b}", "not in keys"},
		{"name: ‸${request.id}", "only in traffic and in checks"},
		{"vars: {id: 'a${request.id}'}\nsetup: [{command: ‸'a ${var.id}'}]", "only in traffic and in checks"},
		{"phases: [{for: 1s, actions: [{run: ‸'a ${request.id}'}]}]", "only in traffic and in checks"},
		{"services: {a: {command: ‸'b ${var.token}'}}" + login, "too late for services"},
		{"vars: {h: 'x${var.token}'}\nname: ‸${var.h}" + login, "too late for name"},
		{"setup: [{command: ‸'a ${var.token}'}, {command: b, capture: {token: t}}]", "until setup step 2"},
	})
}

func TestRefusesBadPhases(t *testing.T) {
	testRefusals(t, prelude+"phases:\n  - ", "\n", []refusal{
		{"‸name: a", `needs the key "for"`},
		{"‸duration: 5s", `did you mean "for"?`},
		{"for: ‸5", "5 needs a unit"},
		{"for: ‸0s", "above 0"},
		{"for: ‸1 000ms", "not a duration"},
		{"for: ‸169h", "limit of 168h"},
		{"for: ‸99999999999999h", "limit of 168h"},
		{"{for: 1s, until: ‸fail}", "only choice is pass"},
		{"{for: 1s, ‸until: pass}", "it has none"},
		{"{name: a, for: 1s}\n  - {name: ‸a, for: 1s}", `already a phase named "a", on line 6`},
		{"{for: 1s, ‸responses: {}}", "belongs under expect"},
		{"{for: 1s, actions: [{kill: ‸shpo}]}", `did you mean "shop"?`},
		{"{for: 1s, actions: [‸{kill: shop, start: shop}]}", "its own dash"},
		{"{for: 1s, actions: [‸{start: shop}]}", "running already"},
		{"{for: 1s, actions: [{kill: shop}, ‸{pause: shop}]}", "not running"},
	})
	testRefusals(t, prelude+"phases:\n  - for: 5s\n    faults:\n      - ", "\n", []refusal{
		{"{proxy: pay, ‸hnag: true}", `did you mean "hang"?`},
		{"{proxy: ‸pya, hang: true}", `did you mean "pay"?`},
		{"‸{hang: true}", "naming one of pay, db"},
		{"‸{proxy: pay, hang: false}", "needs an effect"},
		{"{proxy: pay, hang: ‸maybe}", "not true or false"},
		{"{proxy: pay, drop: ‸rest}", `did you mean "reset"?`},
		{"{proxy: pay, latency: ‸0ms}", "above 0"},
		{"{proxy: pay, hang: true, first: ‸-1}", "negative"},
		{"{proxy: pay, hang: true, first: ‸9999999999}", "above the limit"},
		{"{proxy: pay, hang: true, probability: ‸30}", "0.3 or 30%"},
		{"{proxy: db, ‸error: 503}", "raw TCP"},
		{"{proxy: pay, hang: true, ‸direction: both}", "for tcp:// proxies"},
		{"‸{proxy: pay, tls: expired}", "serves TLS"},
	})
	testRefusals(t, prelude+"phases:\n  - for: 5s\n    expect:\n      - ", "\n", []refusal{
		{"‸timeout_fire: {}", `did you mean "timeout_fires"?`},
		{"recovers:\n        ‸within: 1s", "indent it further"},
		{"‸timeout_fires: {proxy: pay}", `needs the key "within"`},
		{"fallback_renders:\n          ‸selector: #banner", "# begins a comment"},
		{"fallback_renders: {contains: ‸''}", "the value is empty"},
		{"responses: {status: ‸[]}", "the list is empty"},
		{"responses: {status: 200, traffic: [home, ‸hom]}", `did you mean "home"?`},
		{"breaker_opens: {proxy: pay, within: ‸6s}", "longer than the phase"},
		{"responses: {status: 200, after: ‸5s}", "skips the whole phase"},
		{"recovers: {within: 2s, after: ‸3s}", "leaves no time"},
		{"metric: {‸promql: up, above: 0}", "promql needs a Prometheus"},
		{"metric: {promql: up, above: ‸NaN}", "not a finite number"},
		{"breaker_opens: {proxy: db, ‸match: {path: /}}", "raw TCP"},
		{"‸no_duplicate_writes: {proxy: db}", "raw TCP"},
	})
}

func TestReportsAllProblemsInOrder(t *testing.T) {
	_, err := scenarios.Parse("s.yaml", []byte(`traffic: {café: {request: /}}
phases:
  - for: 5
    naem: a
    for: 6s
`), scenarios.Options{})
	equal(t, err.Error(), `s.yaml:1:27: request: a path needs a target to start from; add one at the top level, such as target: http://127.0.0.1:8080, or give a whole URL
    1 | traffic: {café: {request: /}}
      |                           ^
s.yaml:3:10: for: 5 needs a unit, as in 5s or 5ms
    3 |   - for: 5
      |          ^
s.yaml:4:5: unknown key "naem" in phases; did you mean "name"?
    4 |     naem: a
      |     ^
s.yaml:5:5: duplicate key "for"; it is already on line 3
    5 |     for: 6s
      |     ^`)
}

func TestLimits(t *testing.T) {
	var aliases, vars, keys strings.Builder
	aliases.WriteString("x-0: &a0 [a, a]\n")
	vars.WriteString("vars:\n  a0: aaaa\n")
	for i := range 150 {
		if i < 30 {
			fmt.Fprintf(&aliases, "x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
			fmt.Fprintf(&vars, "  a%d: ${var.a%d}${var.a%[2]d}\n", i+1, i)
		}
		fmt.Fprintf(&keys, "k%d: 1\n", i)
	}
	for want, text := range map[string]string{
		"limit of 1 MiB":         strings.Repeat("# padding\n", 110_000),
		"limit of 100000 values": aliases.String(),
		"limit of 4 MiB":         vars.String(),
		"limit of 64":            "x-a: &a [*a]",
		"limit of 8":             "name: " + strings.Repeat("${env.A:-", 9) + strings.Repeat("}", 9),
	} {
		if got := problems(t, text); len(got) != 1 || !strings.Contains(got[0], want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	equal(t, len(problems(t, keys.String())), 100)
}
