package faultproxy_test

import (
	"fmt"
	"log"
	"net/http"

	"github.com/chaos/chaos/faultproxy"
)

func Example() {
	proxy, err := faultproxy.Start(faultproxy.Config{Stub: []faultproxy.Stub{{Body: "paid"}}})
	if err != nil {
		log.Fatal(err)
	}
	defer proxy.Close()
	if err := proxy.SetFaults(faultproxy.Fault{Error: &faultproxy.Reply{Status: 503}, First: 1}); err != nil {
		log.Fatal(err)
	}

	for range 2 {
		if response, err := http.Get(proxy.URL() + "/pay"); err == nil {
			response.Body.Close()
		}
	}

	for _, call := range proxy.Calls() {
		fmt.Println(call.Method, call.Path, call.Status, len(call.Hits))
	}
	// Output:
	// GET /pay 503 1
	// GET /pay 200 0
}
