//go:build linux

package main

import (
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"

	"github.com/chaos/chaos/examples/bench/internal/harness"
)

// reverseProxyCommand makes this program serve as the standard library's proxy.
const reverseProxyCommand = "reverseproxy"

var reverseProxy = harness.Program{Name: "ReverseProxy", Command: func(p *harness.Process) ([]string, string) {
	return []string{"/proc/self/exe", reverseProxyCommand, p.Addr, "http://" + p.Upstream}, ""
}}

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
