package toxiproxy

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy/ports/porttest"
)

// conversation has one request a line. @a, @b and @c are free addresses, and @up is one that is in use.
const conversation = `
GET /proxies
POST /proxies {"name": "db", "listen": "@a", "upstream": "@up", "unknown": 1}
POST /proxies {"name": "db", "listen": "@b", "upstream": "@up"}
POST /proxies {"name": "off", "listen": "@b", "upstream": "@up", "enabled": false}
POST /proxies {"Name": "déjà vu <1>", "Listen": "@c", "Upstream": "@up", "enabled": null}
GET /proxies/déjà%20vu%20%3C1%3E
DELETE /proxies/déjà%20vu%20%3C1%3E
POST /proxies {"name": "taken", "listen": "@up", "upstream": "@up"}
POST /proxies {"upstream": "@up"}
POST /proxies {"name": "x"}
POST /proxies {"name": 1}
POST /proxies {
POST /proxies
GET /proxies
GET /proxies/db
GET /proxies/none
POST /proxies/none {}
DELETE /proxies/none
GET /proxies/none/toxics
POST /proxies/none/toxics {"type": "noop"}
GET /proxies/none/toxics/x
GET /proxies/db/toxics
POST /proxies/db/toxics {"type": "latency", "attributes": {"latency": 100, "unknown": 1}}
POST /proxies/db/toxics {"type": "latency"}
POST /proxies/db/toxics {"type": "latency", "stream": "UpStream", "toxicity": 0.3, "attributes": null}
POST /proxies/db/toxics {"type": "bandwidth", "name": "slow", "toxicity": 0, "attributes": {"rate": 5}}
POST /proxies/db/toxics {"type": "bandwidth", "toxicity": 7}
POST /proxies/db/toxics {"type": "slow_close", "toxicity": -1, "attributes": {"delay": -5}}
POST /proxies/db/toxics {"type": "timeout", "stream": "upstream", "attributes": {"timeout": 9223372036854775807}}
POST /proxies/db/toxics {"type": "reset_peer", "toxicity": null, "attributes": {"timeout": 10}}
POST /proxies/db/toxics {"type": "slicer", "attributes": {"average_size": 10, "size_variation": 20, "delay": 3}}
POST /proxies/db/toxics {"type": "limit_data", "attributes": {"bytes": 0}}
POST /proxies/db/toxics {"type": "noop", "attributes": {"ignored": true}}
POST /proxies/db/toxics {"type": "down"}
POST /proxies/db/toxics {}
POST /proxies/db/toxics {"type": "noop", "stream": "both"}
POST /proxies/db/toxics {"type": "noop", "stream": ""}
POST /proxies/db/toxics {"type": "latency", "name": "x", "attributes": {"latency": "1"}}
POST /proxies/db/toxics {"type": "latency", "name": "x", "attributes": {"latency": 1.5}}
POST /proxies/db/toxics {"type": "latency", "name": "x", "attributes": []}
GET /proxies/db/toxics
GET /proxies/db/toxics/slow
GET /proxies/db/toxics/none
PATCH /proxies/db/toxics/latency_downstream {"attributes": {"jitter": 5}}
POST /proxies/db/toxics/latency_downstream {"toxicity": 0.5, "name": "new", "type": "timeout", "stream": "upstream"}
PATCH /proxies/db/toxics/latency_downstream {"attributes": null, "toxicity": null}
PATCH /proxies/db/toxics/latency_downstream {"toxicity": "all"}
PATCH /proxies/db/toxics/none {}
DELETE /proxies/db/toxics/slow
DELETE /proxies/db/toxics/slow
POST /proxies/db {"enabled": false, "name": "renamed", "toxics": []}
PATCH /proxies/db {"listen": "@c"}
PATCH /proxies/db {"enabled": true, "upstream": "@b"}
PATCH /proxies/db {"enabled": null}
PATCH /proxies/db {"enabled": "yes"}
POST /proxies/off/toxics {"type": "latency"}
GET /proxies
POST /reset
GET /proxies
POST /proxies/db/toxics {"type": "latency"}
POST /proxies/off/toxics {"type": "latency"}
POST /populate [{"name": "db", "listen": "@a", "upstream": "@up"}, {"name": "new", "listen": "@c", "upstream": "@up", "enabled": false}]
GET /proxies
POST /populate []
POST /populate {}
POST /populate [{"name": "early", "upstream": "@up"}, {"name": "x"}]
POST /populate [{"upstream": "@up"}]
POST /populate [{"name": "first", "listen": "@c", "upstream": "@up"}, {"name": "taken", "listen": "@up", "upstream": "@up"}]
DELETE /proxies/db
POST /proxies {"name": "db", "listen": "@a", "upstream": "@up"}
GET /proxies
PUT /proxies
GET /reset
GET /populate
GET /none
BROWSE /proxies
GET /version`

// ownWords matches what may differ: Go's names for types, the proxy's name in the error for a taken port, the version, which
// Toxiproxy knows only in a release build, and the logger that it encodes by accident.
var ownWords = regexp.MustCompile(`"Logger":\{\},|(bad request body: )(?:\\.|[^"])*|(?:proxy \w+: )?(listen tcp)|("version": ")[^"]*`)

func converse(t *testing.T, api, up string) (answers []string) {
	names, addresses := []string{"@up", up}, []string{up, "@up"}
	for _, name := range []string{"@a", "@b", "@c"} {
		addr, _ := porttest.Reserve(t)
		names, addresses = append(names, name, addr), append(addresses, addr, name)
	}
	for line := range strings.Lines(strings.TrimSpace(conversation)) {
		answer := ask(t, api, strings.NewReplacer(names...).Replace(strings.TrimSpace(line)))
		answers = append(answers, line+ownWords.ReplaceAllString(strings.NewReplacer(addresses...).Replace(answer), "$1$2$3"))
	}
	return answers
}

func ask(t *testing.T, api, line string) string {
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	request, err := http.NewRequest(method, api+path, strings.NewReader(body))
	must(t, err)
	if method == "BROWSE" {
		request.Method, request.Header = http.MethodGet, http.Header{"User-Agent": {"Mozilla/5.0"}}
	}
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	must(t, err)
	return fmt.Sprintf("%d %s %s", response.StatusCode, response.Header.Get("Content-Type"), answer)
}

func TestEveryRouteAnswersAsToxiproxyDoes(t *testing.T) {
	t.Parallel()
	up := upstream(t, echo)
	got, want := converse(t, serve(t, standIn(t)), up), converse(t, serve(t, original(t)), up)
	for i := range want {
		if got[i] != want[i] {
			t.Errorf("chaos:     %s\ntoxiproxy: %s", got[i], want[i])
		}
	}
}
