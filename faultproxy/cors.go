package faultproxy

import (
	"net/http"
	"strings"
)

func isPreflight(c *liveCall) bool {
	return c.Method == http.MethodOptions && c.Header.Get("Origin") != "" && c.Header.Get("Access-Control-Request-Method") != ""
}

// preflightResponse allows whatever was asked. Were it faulted, the browser would never send the call itself.
func preflightResponse(request Header) *response {
	headers := map[string]string{"Access-Control-Allow-Methods": request.Get("Access-Control-Request-Method")}
	if names := request.Get("Access-Control-Request-Headers"); names != "" {
		headers["Access-Control-Allow-Headers"] = names
	}
	return newResponse(http.StatusNoContent, "", headers, "")
}

// corsHeaders are those that let the requesting page read a response, unless it has its own.
func corsHeaders(request, response Header) Header {
	origin := request.Get("Origin")
	if origin == "" || response.Get("Access-Control-Allow-Origin") != "" {
		return ""
	}
	header := http.Header{"Access-Control-Allow-Origin": {origin}, "Vary": {"Origin"}}
	if response.Get("Access-Control-Allow-Credentials") == "" {
		header.Set("Access-Control-Allow-Credentials", "true")
	}
	var names []string
	for name := range response.All() {
		names = append(names, name)
	}
	// A * would not count for a request with credentials.
	header.Set("Access-Control-Expose-Headers", strings.Join(names, ", "))
	return headerOf(header)
}
