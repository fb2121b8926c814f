// Package ui is the page with switches for faults and live charts. It is a client of the control API like any other.
package ui

import (
	"context"
	"embed"
	"encoding/json"
	"io/fs"
	"net/http"

	"github.com/chaos/chaos/faultproxy/control"
)

//go:embed page
var files embed.FS

// policy lets the page load only its own files, and lets no other page frame it. Inline styles are for the panel's
// frames, which inherit the policy.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; " +
	"connect-src 'self'; frame-ancestors 'none'; base-uri 'none'; form-action 'none'"

// Panel returns the targets to show beside the switches. The page calls it about twice a second, never twice at once,
// and its charts do not wait for it.
type Panel func(context.Context) []Target

// Target is a service as its users see it right now.
type Target struct {
	Name string `json:"name"`
	// HTML is its page. It is shown in a sandbox, with inline styles but without scripts or other files.
	HTML string `json:"html"`
	// Note is a line below the page, such as "200 in 12ms".
	Note     string    `json:"note,omitzero"`
	Breakers []Breaker `json:"breakers,omitzero"`
}

// Breaker is the state of a target's breaker for one dependency.
type Breaker struct {
	Name string `json:"name"`
	// State is "closed", "open" or "half-open".
	State string `json:"state"`
}

// Mount adds the page to a control API, at /ui/. The panel may be nil. Set o.Extra first.
func Mount(o *control.Options, panel Panel) {
	page, err := fs.Sub(files, "page")
	if err != nil {
		panic(err) // the name is a constant
	}
	static := http.FileServerFS(page)
	o.Page = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		static.ServeHTTP(w, r)
	})

	// The panel holds data, so it is not below /ui/, which needs no token.
	routes := http.NewServeMux()
	if o.Extra != nil {
		routes.Handle("/", o.Extra)
	}
	routes.HandleFunc("GET /panel", func(w http.ResponseWriter, r *http.Request) {
		targets := []Target{}
		if panel != nil {
			targets = append(targets, panel(r.Context())...)
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(targets) // the page has gone
	})
	o.Extra = routes
}
