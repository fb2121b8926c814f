package toxiproxy_test

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
	"github.com/chaos/chaos/faultproxy/toxiproxy"
)

// These tests are of what differs from Toxiproxy. Those in examples/interop/toxiproxy compare the rest with it.

type server struct {
	*toxiproxy.API
	t        *testing.T
	registry *control.Registry
}

func newServer(t *testing.T) server {
	registry := new(control.Registry)
	t.Cleanup(registry.Close)
	return server{toxiproxy.New(registry, toxiproxy.Options{Seed: 1}), t, registry}
}

// want sends "METHOD path body", and returns the answer once it has the right status and holds text.
func (s server) want(line string, status int, text string) []byte {
	s.t.Helper()
	method, rest, _ := strings.Cut(line, " ")
	path, body, _ := strings.Cut(rest, " ")
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, httptest.NewRequest(method, path, strings.NewReader(body)))
	if answer.Code != status || !strings.Contains(answer.Body.String(), text) {
		s.t.Fatalf("%s: got %d %s, want %d with %s", line, answer.Code, answer.Body, status, text)
	}
	return answer.Body.Bytes()
}

// addDB creates a proxy with one toxic, and returns its address. No test connects to it.
func (s server) addDB() string {
	var db struct{ Listen string }
	s.must(json.Unmarshal(s.want(`POST /proxies {"name": "db", "upstream": ":5432"}`, http.StatusCreated, `"listen":"127.0.0.1:`), &db))
	s.want(`POST /proxies/db/toxics {"type": "latency", "attributes": {"latency": 7}}`, http.StatusOK, "")
	return db.Listen
}

func (s server) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func TestPopulateKnowsAnotherSpellingOfAnAddress(t *testing.T) {
	s := newServer(t)
	listen := strings.Replace(s.addDB(), "127.0.0.1", "localhost", 1)
	s.want(fmt.Sprintf(`POST /populate [{"name": "db", "listen": %q, "upstream": ":5432", "enabled": false}]`, listen),
		http.StatusCreated, `"enabled":true,"toxics":[{`)
}

func TestPopulateReplacesAProxyWhoseAddressHasNoHost(t *testing.T) {
	s := newServer(t)
	listen := s.addDB()
	s.want(fmt.Sprintf(`POST /populate [{"name": "db", "listen": %q, "upstream": ":5432"}]`, strings.TrimPrefix(listen, "127.0.0.1")),
		http.StatusCreated, fmt.Sprintf(`"listen":%q,"upstream":"localhost:5432","enabled":true,"toxics":[]`, listen))
}

func TestAddressWithoutAHostOpensOnlyIfTheAPIIsOpen(t *testing.T) {
	for host, want := range map[string]string{"": "127.0.0.1", "localhost": "localhost", "::1": "[::1]", "0.0.0.0": "0.0.0.0", "192.0.2.1": "0.0.0.0"} {
		s := newServer(t)
		s.API = toxiproxy.New(s.registry, toxiproxy.Options{Host: host})
		// It is disabled, so nothing listens.
		s.want(`POST /proxies {"name": "db", "listen": ":26379", "upstream": ":1", "enabled": false}`, http.StatusCreated, `"listen":"`+want+`:26379"`)
	}
}

func TestFailedUpdatesChangeNothing(t *testing.T) {
	s := newServer(t)
	s.addDB()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	s.must(err)
	defer taken.Close()
	before := s.want("GET /proxies", http.StatusOK, "")

	s.want(fmt.Sprintf(`PATCH /proxies/db {"listen": %q}`, taken.Addr()), http.StatusInternalServerError, taken.Addr().String())
	s.want(`PATCH /proxies/db {"upstream": "postgres"}`, http.StatusBadRequest, "needs a port")
	s.want(`PATCH /proxies/db/toxics/latency_downstream {"attributes": {"latency": 9, "jitter": "x"}}`, http.StatusBadRequest, "bad request body")
	s.want("GET /proxies", http.StatusOK, string(before))
}

func TestHTTPProxiesAreLeftAlone(t *testing.T) {
	s := newServer(t)
	_, err := s.registry.Add(control.Spec{Name: "web", Disabled: true, Config: faultproxy.Config{Stub: []faultproxy.Stub{{Status: 200}}}})
	s.must(err)
	s.want("GET /proxies", http.StatusOK, "{}")
	s.want("DELETE /proxies/web", http.StatusNotFound, "proxy not found")
	s.want(`POST /populate [{"name": "web", "upstream": ":80"}]`, http.StatusConflict, "proxy already exists")
	s.want("POST /reset", http.StatusNoContent, "")
	if spec, err := s.registry.Get("web"); err != nil || !spec.Disabled {
		t.Errorf("got %+v, %v; want it still disabled", spec, err)
	}
}

func TestToxicsDoNotPassToANamesake(t *testing.T) {
	s := newServer(t)
	s.addDB()
	s.must(s.registry.Remove("db"))
	_, err := s.registry.Add(control.Spec{Name: "db", Config: faultproxy.Config{Upstream: "tcp://127.0.0.1:5432"}})
	s.must(err)
	s.want("GET /proxies/db", http.StatusOK, `"toxics":[]`)
}

func TestConfigFileAsEditorsSaveIt(t *testing.T) {
	const text = "[\r\n{\"name\": \"déjà\", \"upstream\": \":5432\"}\r\n]\r\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		s, path := newServer(t), filepath.Join(t.TempDir(), "toxiproxy.json")
		s.must(os.WriteFile(path, []byte(saved), 0o600))
		s.must(s.LoadConfig(path))
		s.want("GET /proxies", http.StatusOK, `"name":"déjà"`)
	}
}

func FuzzToxicIsAddedOrRefused(f *testing.F) {
	for _, kind := range strings.Fields("latency bandwidth slow_close timeout reset_peer slicer limit_data") {
		f.Add(`{"name":"x","type":"` + kind + `","stream":"upstream","toxicity":0.5,"attributes":{"latency":1,"jitter":2,"rate":3,` +
			`"delay":4,"timeout":5,"average_size":6,"size_variation":7,"bytes":8}}`)
	}
	f.Fuzz(func(t *testing.T, body string) {
		s := newServer(t)
		s.addDB()
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/proxies/db/toxics", strings.NewReader(body)))
		var toxics []json.RawMessage
		s.must(json.Unmarshal(s.want("GET /proxies/db/toxics", http.StatusOK, ""), &toxics))
		if added := len(toxics) == 2; answer.Code >= 500 || added != (answer.Code == http.StatusOK) {
			t.Fatalf("got %d %s, and there are %d toxics", answer.Code, answer.Body, len(toxics))
		}
	})
}
