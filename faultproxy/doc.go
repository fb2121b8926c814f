// Package faultproxy forwards TCP, HTTP/1.1, HTTP/2, gRPC and database traffic, injects faults into it, and reports what it saw.
//
//	proxy, err := faultproxy.Start(faultproxy.Config{Upstream: payments.URL})
//	defer proxy.Close()
//	err = proxy.SetFaults(faultproxy.Fault{Hang: true})
//	checkout(proxy.URL())
//	calls := proxy.Calls()
//
// [Config] and [Fault] are also the proxy and fault entries of a scenario file. They convert to and from JSON with
// the same keys and spellings as there.
package faultproxy
