//go:build linux

package main

import (
	"encoding/json"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy"
)

// serveCommand makes this program one of the proxies, so that each has a process to itself.
const serveCommand = "serve"

func serve(who, listen, upstream, control string) error {
	if subject(who) == reverseProxy {
		return serveReverseProxy(listen, upstream)
	}
	// As in a run, every call is scanned for request ids, kept, and shown to an observer.
	var reports atomic.Int64
	proxy, err := faultproxy.Start(faultproxy.Config{
		Listen: listen, Upstream: upstream, Marker: "c4a05f1e", Observer: func(faultproxy.Call) { reports.Add(1) },
	})
	if err != nil {
		return err
	}
	return http.ListenAndServe(control, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var faults []faultproxy.Fault
		err := json.NewDecoder(r.Body).Decode(&faults)
		if err == nil {
			err = proxy.SetFaults(faults...)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}))
}

// serveReverseProxy tunes the standard proxy with enough idle connections and pooled buffers.
func serveReverseProxy(listen, upstream string) error {
	target, err := url.Parse(upstream)
	if err != nil {
		return err
	}
	return http.ListenAndServe(listen, &httputil.ReverseProxy{
		Rewrite:    func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:  &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true},
		BufferPool: &bufferPool{sync.Pool{New: func() any { return new(copyBuffer) }}},
	})
}

type copyBuffer = [32 << 10]byte

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) Get() []byte  { return p.pool.Get().(*copyBuffer)[:] }
func (p *bufferPool) Put(b []byte) { p.pool.Put((*copyBuffer)(b)) }
