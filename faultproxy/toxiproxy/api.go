// Package toxiproxy serves Toxiproxy's HTTP API for the tcp:// proxies of a [control.Registry], so that its clients
// and its config file work unchanged. Toxics become faults.
//
// The API has no protection of its own. Give it to [control.Serve] as Options.Extra.
package toxiproxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/gorilla/mux"

	"github.com/chaos/chaos/faultproxy/control"
)

// Version is the release of Toxiproxy that the API follows. Clients read it to choose their methods.
const Version = "2.11.0"

// Options apply to the proxies that the API creates.
type Options struct {
	// Host is where a proxy listens if it is given no address. Empty means 127.0.0.1.
	// Only if it is beyond loopback does an address such as ":6379" mean every interface, as it does in Toxiproxy.
	Host string
	// Seed fixes every random choice. Zero means a new seed for each proxy.
	Seed uint64
}

// API is an [http.Handler]. Its methods are safe for concurrent use.
type API struct {
	registry *control.Registry
	options  Options
	router   *mux.Router

	// mu makes each request one step. It is never held while a socket is read or written.
	mu      sync.Mutex
	toxics  map[string]chain
	traffic map[string]*traffic
}

// New returns the API of registry.
func New(registry *control.Registry, o Options) *API {
	o.Host = cmp.Or(o.Host, "127.0.0.1")
	a := &API{registry: registry, options: o, router: mux.NewRouter(), toxics: map[string]chain{}, traffic: map[string]*traffic{}}
	const proxy, toxic = "/proxies/{proxy}", "/proxies/{proxy}/toxics/{toxic}"
	get, post, patch, remove := http.MethodGet, http.MethodPost, http.MethodPatch, http.MethodDelete

	handle(a, "/proxies", http.StatusOK, a.listProxies).Methods(get)
	handle(a, "/proxies", http.StatusCreated, a.createProxy).Methods(post)
	handle(a, proxy, http.StatusOK, withProxy(a, a.showProxy)).Methods(get)
	handle(a, proxy, http.StatusOK, withProxy(a, a.updateProxy)).Methods(post, patch)
	handle(a, proxy, http.StatusNoContent, withProxy(a, a.deleteProxy)).Methods(remove)
	handle(a, proxy+"/toxics", http.StatusOK, withProxy(a, a.listToxics)).Methods(get)
	handle(a, proxy+"/toxics", http.StatusOK, withProxy(a, a.createToxic)).Methods(post)
	handle(a, toxic, http.StatusOK, withToxic(a, a.showToxic)).Methods(get)
	handle(a, toxic, http.StatusOK, withToxic(a, a.updateToxic)).Methods(post, patch)
	handle(a, toxic, http.StatusNoContent, withToxic(a, a.deleteToxic)).Methods(remove)
	handle(a, "/reset", http.StatusNoContent, a.reset).Methods(post)
	a.router.HandleFunc("/populate", a.servePopulate).Methods(post)
	a.router.HandleFunc("/version", serveVersion).Methods(get)
	a.router.Use(refuseBrowsers)
	return a
}

func (a *API) ServeHTTP(w http.ResponseWriter, r *http.Request) { a.router.ServeHTTP(w, r) }

type request struct {
	proxy, toxic string
	body         []byte
}

// nothing is the result of a route that answers 204.
type nothing struct{}

func handle[T any](a *API, path string, status int, serve func(request) (T, error)) *mux.Route {
	return a.router.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		if result, err := step(a, r, serve); err != nil {
			failure := failureOf(err)
			text, _ := json.Marshal(failure)
			http.Error(w, string(text), failure.Status)
		} else {
			reply(w, status, result)
		}
	})
}

// step reads the body and then serves the request under the lock.
func step[T any](a *API, r *http.Request, serve func(request) (T, error)) (result T, err error) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return result, badBody(err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return serve(request{mux.Vars(r)["proxy"], mux.Vars(r)["toxic"], body})
}

func reply[T any](w http.ResponseWriter, status int, result T) {
	if status == http.StatusNoContent {
		w.WriteHeader(status)
		return
	}
	text, _ := json.Marshal(result) // every result is made of what JSON gave us
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	w.Write(text)
}

func serveVersion(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json;charset=utf-8")
	fmt.Fprintf(w, "{\"version\": %q}\n", Version)
}

func refuseBrowsers(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.UserAgent(), "Mozilla/") {
			http.Error(w, "User agent not allowed", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
