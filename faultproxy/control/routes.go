package control

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"

	"github.com/gorilla/mux"
)

const (
	prefix      = "/v1"
	healthPath  = prefix + "/health"
	proxiesPath = prefix + "/proxies"
	pagePath    = "/ui/"
)

//go:embed openapi.yaml
var openAPI []byte

var errBodyTooLarge = fail(errTooLarge, "a request body is at most %d bytes", maxBody)

// api holds the handlers.
type api struct{ *Registry }

func routes(registry *Registry, o Options) *mux.Router {
	const proxy, lease = proxiesPath + "/{proxy}", proxiesPath + "/{proxy}/leases/{lease}"
	a, metrics := api{registry}, metricsHandler(registry, o.Metrics)
	router := mux.NewRouter().UseEncodedPath()
	for _, route := range []struct {
		method, path string
		handler      http.Handler
	}{
		{http.MethodGet, healthPath, handler(health)},
		{http.MethodGet, prefix + "/openapi.yaml", handler(specification)},
		{http.MethodGet, prefix + "/metrics", metrics},
		{http.MethodGet, "/metrics", metrics},
		{http.MethodGet, proxiesPath, handler(a.listProxies)},
		{http.MethodPost, proxiesPath, handler(a.createProxy)},
		{http.MethodGet, proxy, handler(a.showProxy)},
		{http.MethodDelete, proxy, handler(a.deleteProxy)},
		{http.MethodGet, proxy + "/activity", handler(a.showActivity)},
		{http.MethodGet, proxy + "/calls", handler(a.watchCalls)},
		{http.MethodGet, proxy + "/faults", handler(a.listFaults)},
		{http.MethodPost, proxy + "/faults", handler(a.createFault)},
		{http.MethodDelete, proxy + "/faults", handler(a.deleteFaults)},
		{http.MethodPatch, proxy + "/faults/{fault}", handler(a.patchFault)},
		{http.MethodDelete, proxy + "/faults/{fault}", handler(a.deleteFault)},
		{http.MethodPost, proxy + "/leases", handler(a.holdLease)},
		{http.MethodPost, lease + "/renew", handler(a.renewLease)},
		{http.MethodPut, lease + "/faults", handler(a.putLeasedFaults)},
		{http.MethodDelete, lease, handler(a.deleteLease)},
	} {
		router.Path(route.path).Methods(route.method).Handler(route.handler)
	}
	if o.Page != nil {
		router.PathPrefix(pagePath).Handler(http.StripPrefix(pagePath[:len(pagePath)-1], o.Page))
		router.Path("/").Handler(http.RedirectHandler(pagePath, http.StatusFound))
	}
	router.MethodNotAllowedHandler = handler(func(_ http.ResponseWriter, r *http.Request) error {
		return fail(errMethod, "this route does not take %s; see %s/openapi.yaml", r.Method, prefix)
	})
	router.NotFoundHandler = handler(func(w http.ResponseWriter, r *http.Request) error {
		if o.Extra == nil || isPublic(r) {
			return fail(ErrNotFound, "there is no such route; see %s/openapi.yaml", prefix)
		}
		o.Extra.ServeHTTP(w, r)
		return nil
	})
	return router
}

// handler answers with the error that it returns.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := h(w, r)
	if err == nil {
		return
	}
	p, ok := errors.AsType[*problem](err)
	if !ok {
		p = &problem{err.Error(), http.StatusInternalServerError}
	}
	reply(w, p.Status, p)
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client has gone
}

// read decodes a body that is one JSON value with no unknown key.
func read[T any](r *http.Request) (body T, err error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&body)
	if err == nil {
		_, err = decoder.Token()
		if errors.Is(err, io.EOF) {
			return body, nil
		}
		err = cmp.Or(err, errors.New("there is more after the first JSON value"))
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return body, errBodyTooLarge
	}
	return body, fail(ErrInvalid, "bad request body: %v", err)
}

// param is a part of the path. The router matches the escaped path, so that a name can hold a slash.
func param(r *http.Request, name string) string {
	value, _ := url.PathUnescape(mux.Vars(r)[name]) // net/http has refused what does not unescape
	return value
}
