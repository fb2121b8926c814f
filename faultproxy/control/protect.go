package control

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const maxBody = 1 << 20 // far above the largest list of faults or proxies

// protect turns away every request that must not reach a route, whoever added the route.
func protect(o Options, next http.Handler) http.Handler {
	origins := http.NewCrossOriginProtection()
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch {
		case origins.Check(r) != nil || isEmbeddedElsewhere(r):
			return fail(errForbidden, "pages from other origins cannot use this API")
		case !o.allowsHost(r):
			return fail(errForbidden, "this API does not answer to the name %q; use its IP address, a token, or --allow-host", r.Host)
		case !isPublic(r) && !o.allowsToken(r):
			w.Header().Set("WWW-Authenticate", "Bearer")
			return fail(errUnauthorized, "the token is missing or wrong; chaos reads it from CHAOS_TOKEN")
		case r.ContentLength > maxBody:
			return errBodyTooLarge
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		next.ServeHTTP(w, r)
		return nil
	})
}

// isEmbeddedElsewhere catches another site's GET, which could not read a stream but could keep one open.
func isEmbeddedElsewhere(r *http.Request) bool {
	site := r.Header.Get("Sec-Fetch-Site")
	return (site == "cross-site" || site == "same-site") && !isPublic(r)
}

// isPublic picks what probes and browsers must fetch without a token. The router redirects paths with dot segments.
func isPublic(r *http.Request) bool {
	path := r.URL.EscapedPath()
	return (r.Method == http.MethodGet || r.Method == http.MethodHead) &&
		(path == "/" || path == healthPath || strings.HasPrefix(path, pagePath))
}

// allowsHost stops DNS rebinding, in which a page points its own name at this server. Such a page lacks the token.
func (o Options) allowsHost(r *http.Request) bool {
	host := strings.TrimSuffix((&url.URL{Host: r.Host}).Hostname(), ".")
	is := func(name string) bool { return strings.EqualFold(name, host) }
	if _, err := netip.ParseAddr(host); err == nil || is("localhost") || slices.ContainsFunc(o.Hosts, is) {
		return true
	}
	// Programs reach an open server by service names that it cannot know.
	return o.Token != "" || o.Open && !isFromBrowser(r)
}

func isFromBrowser(r *http.Request) bool {
	return r.Header.Get("Origin") != "" || r.Referer() != "" || strings.HasPrefix(r.UserAgent(), "Mozilla/")
}

func (o Options) allowsToken(r *http.Request) bool {
	if o.Token == "" {
		return true
	}
	_, given, basic := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); !basic && strings.EqualFold(scheme, "Bearer") {
		given = token
	}
	got, want := sha256.Sum256([]byte(given)), sha256.Sum256([]byte(o.Token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}
