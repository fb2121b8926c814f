package http1

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
)

func source(text string) *bufio.Reader { return bufio.NewReader(strings.NewReader(text)) }

// sameBody requires that where both we and net/http can read a body, it is the same one.
func sameBody(t *testing.T, ours Body, theirs io.Reader) {
	got, err := io.ReadAll(&ours)
	want, theirErr := io.ReadAll(theirs)
	if err == nil && theirErr == nil && string(got) != string(want) {
		t.Fatalf("the body is %q, and to net/http %q", got, want)
	}
}

func FuzzRequestIsFramedAsTheUpstreamWould(f *testing.F) {
	f.Add("GET /a?b HTTP/1.1\r\nHost: shop\r\n\r\nGET")
	f.Add("\r\nPOST / HTTP/1.1\nHost: shop\nContent-Length: 2\n\nabc")
	f.Add("POST / HTTP/1.1\r\nHost: shop\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\nA: b\r\n\r\n")
	f.Add("POST / HTTP/1.1\r\nHost: shop\r\nTransfer-Encoding: chunked\r\nContent-Length: 1\r\n\r\n0\r\n\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		r := source(text)
		head, err := ReadRequest(r)
		if err != nil {
			return
		}
		rest, _ := io.ReadAll(r)
		passedOn := head.Method + " " + head.Target + " " + head.Version + "\r\n" + head.Header + "\r\n" + string(rest)
		if theirs, err := http.ReadRequest(source(passedOn)); err == nil {
			sameBody(t, NewBody(source(string(rest)), head.Length), theirs.Body)
		}
	})
}

func FuzzResponseIsFramedAsTheCallerWould(f *testing.F) {
	f.Add("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nabc")
	f.Add("HTTP/1.0 200 OK\n\nuntil the end")
	f.Add("HTTP/1.1 204 No Content\r\nContent-Length: 2\r\n\r\nab")
	f.Add("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		r := source(text)
		head, err := ReadResponse(r, http.MethodGet)
		if err != nil {
			return
		}
		rest, _ := io.ReadAll(r)
		if theirs, err := http.ReadResponse(source(head.Line+"\r\n"+head.Header+"\r\n"+string(rest)), nil); err == nil {
			sameBody(t, NewBody(source(string(rest)), head.Length), theirs.Body)
		}
	})
}
