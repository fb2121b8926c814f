package faultproxy_test

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

func TestRedirectToTheUpstreamStaysInside(t *testing.T) {
	eachVersion(t, func(t *testing.T, http2 bool, scheme string) {
		r := start(t, newOrigin(t, func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://"+r.Host+"/second", http.StatusFound)
		}).config(scheme), with(failure(503), func(f *Fault) { f.Match = &faultproxy.Match{Path: "/second"} }))
		status, _ := fetch(t, r.client(http2), r.URL())
		equal(t, "the second hop met the fault", status, 503)
	})
}

func TestURLsInAnAnswer(t *testing.T) {
	for _, c := range []struct {
		prefix, sent, want string
		leaves             bool
	}{
		{"", "Location: http://UP/a?b=%zz#c", "Location: http://shop/a?b=%zz#c", false},
		{"", "location:HTTP://localhost:PORT", "location:http://shop", false},
		{"", "Location: //UP/a", "Location: http://shop/a", false},
		{"", "Location: /a?next=http://UP/", "", false},
		{"", "Location: a//b", "", false},
		{"", "Location: http://127.0.0.1:1/a", "", false},
		{"", "Location: https://login.example.com/", "", false},
		{"", "Location: https://UP/a", "", true},
		{"", "Content-Location: http://UP/a", "Content-Location: http://shop/a", false},
		{"", `Link: <http://UP/?page=2>; rel="next", <https://cdn.example.com/>`, `Link: <http://shop/?page=2>; rel="next", <https://cdn.example.com/>`, false},
		{"/v2", "Location: http://UP/v2/a", "Location: http://shop/a", false},
		{"/v2", "Location: /v2/a", "Location: /a", false},
		{"/v2", "Location: /v2?a", "Location: /?a", false},
		{"/v2", "Location: /v22", "Location: http://UP/v22", true},
		{"/v2", "Location: http://UP/v3", "", true},
	} {
		t.Run(c.prefix+" "+c.sent, func(t *testing.T) {
			upstream := listen(t)
			addr := upstream.Addr().String()
			_, port, _ := strings.Cut(addr, ":")
			answer := func(header string) string {
				return "HTTP/1.1 302 Found\r\n" + strings.NewReplacer("UP", addr, "PORT", port).Replace(header) + "\r\nContent-Length: 0\r\n\r\n"
			}
			r := start(t, Config{Upstream: "http://" + addr + c.prefix})
			client := r.dial().send(get)
			upstream.next().expect("GET").send(answer(c.sent))
			client.expect(answer(cmp.Or(c.want, c.sent)))
			equal(t, "a hop is reported as unseen", slices.ContainsFunc(r.Calls(), func(c Call) bool { return c.Unseen != "" }), c.leaves)
		})
	}
}
