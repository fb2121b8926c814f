// Double-charge is a shop that retries its charges, and the payments service that takes them.
package main

import (
	"flag"
	"log"
	"net/http"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "address to serve on")
	payments := flag.String("payments", "", "be the shop, and charge at this URL; without it, be the payments service")
	useKey := flag.Bool("idempotency-key", true, "send an idempotency key with each charge")
	flag.Parse()

	handler := newPayments()
	if *payments != "" {
		handler = newShop(*payments, *useKey)
	}
	log.Fatal(http.ListenAndServe(*listen, handler))
}
