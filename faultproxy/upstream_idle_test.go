package faultproxy_test

import (
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

// pooled returns both ends of an HTTP/1.1 connection that has carried some calls and is now idle.
func pooled(t *testing.T, calls int) (r *rig, upstream rawUpstream, client, server *peer) {
	upstream = listen(t)
	r = start(t, upstream.config("http"))
	client = r.dial().send(get)
	server = upstream.next().expect(get).send(ok)
	client.expect(ok)
	for range calls - 1 {
		client.send(get)
		server.expect(get).send(ok)
		client.expect(ok)
	}
	return r, upstream, client, server
}

func TestIdleUpstreamsEndReachesTheCaller(t *testing.T) {
	for _, calls := range []int{1, 5} {
		_, _, client, server := pooled(t, calls)
		check(t, server.Close())
		client.expectEnd(faultproxy.Close)

		_, _, client, server = pooled(t, calls)
		server.reset()
		client.expectEnd(faultproxy.Reset)

		const farewell = "HTTP/1.1 408 Request Timeout\r\nConnection: close\r\n\r\n"
		_, _, client, server = pooled(t, calls)
		server.send(farewell)
		client.expect(farewell).expectEnd(faultproxy.Close)
	}
}

func TestUpstreamThatAFaultLeftIdleIsReplaced(t *testing.T) {
	r, upstream, client, server := pooled(t, 1)
	r.set(Fault{Hang: true})
	client.send(get)
	r.await(faultproxy.Held, 1)
	check(t, server.Close())
	r.set()
	upstream.next().expect(get).send(ok)
	client.expect(ok)
}

func TestGoAwayClosesAnHTTP1ConnectionAfterItsAnswer(t *testing.T) {
	r, _, client, server := pooled(t, 1)
	r.set(Fault{Drop: faultproxy.GoAway})
	client.send(get)
	server.expect(get).send("HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nKeep-Alive: timeout=5\r\nContent-Length: 2\r\n\r\nok")
	client.expect("HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\nok").expectEnd(faultproxy.Close)
	equal(t, "hits", len(r.ended(2, faultproxy.Completed).Hits), 1)
}
