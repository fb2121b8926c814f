// Command static answers each request once it has fetched every URL in $CALLS, and /ping of the socket in $SOCKET.
// It tries each one twice.
package main

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strings"
	"time"
)

func main() {
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(serve)))
}

var (
	overTCP  = &http.Client{Timeout: time.Second}
	overUnix = &http.Client{Timeout: time.Second, Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", os.Getenv("SOCKET"))
		},
	}}
)

func serve(w http.ResponseWriter, _ *http.Request) {
	err := fetch(overUnix, "http://localhost/ping")
	for url := range strings.FieldsSeq(os.Getenv("CALLS")) {
		if err == nil && fetch(overTCP, url) != nil {
			err = fetch(overTCP, url)
		}
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
}

func fetch(client *http.Client, url string) error {
	response, err := client.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}
