package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
)

// startStandIns serves every dependency that no flag names, so that the shop runs by itself.
func startStandIns() (url string) {
	mux := http.NewServeMux()
	for route, answer := range map[string]string{
		"GET /healthz":         `{}`,
		"GET /products":        `[{"name": "Kettle", "cents": 3500}, {"name": "Cast-iron pan", "cents": 4900}, {"name": "Bread knife", "cents": 2250}]`,
		"GET /recommendations": `["Teapot", "Chopping board"]`,
		"POST /charges":        `{"reference": "ch_1042"}`,
		"POST /payouts":        `{"reference": "po_311"}`,
		"GET /sales":           `{"orders": 128, "cents": 451200}`,
	} {
		mux.HandleFunc(route, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, answer) })
	}
	return httptest.NewServer(mux).URL
}
