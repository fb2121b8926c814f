// Package control runs named fault proxies behind an HTTP API, and is a client of that API.
//
// A [Registry] holds the proxies, a [Server] serves it, and a [Client] drives a server. A fault belongs to whoever
// set it: a person, another API such as Toxiproxy's, or the holder of a [Lease]. A lease excludes all others, and
// ends by itself when its holder goes silent. The file openapi.yaml, served at /v1/openapi.yaml, describes the routes.
package control
