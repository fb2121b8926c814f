package spool

import (
	"net/http"
	"reflect"

	"github.com/chaos/chaos/assert/history"
)

func (c *coder) request(r *history.Request, store *responseStore) {
	number(c, &r.ID)
	number(c, &r.Journey)
	text(c, &r.Traffic)
	text(c, &r.Outcome)
	c.moment(&r.Due)
	c.moment(&r.Sent)
	c.moment(&r.End)
	r.Response = c.responses.code(c, r.Response, func() *history.Response {
		return pointed(c, r.Response, func(c *coder, response *history.Response) { c.response(response, store) })
	})
	rest(c, r)
}

func (c *coder) response(r *history.Response, store *responseStore) {
	stored := &storedResponse{store: store, abridged: r}
	if !c.reading {
		*stored = *r.Stored.(*storedResponse)
	}
	c.extent(&stored.header)
	c.extent(&stored.body)
	c.flags(&stored.headerLost, &stored.partial, &r.HeaderLost, &r.Partial)
	number(c, &r.Status)
	text(c, &r.GRPC)
	text(c, &r.Error)
	r.Stored = nil
	rest(c, r)
	r.Stored = stored
}

func (c *coder) extent(e *extent) {
	number(c, &e.offset)
	number(c, &e.length)
}

func (c *coder) call(call *history.Call) {
	call.Head = c.heads.code(c, call.Head, func() *history.Head { return pointed(c, call.Head, (*coder).head) })
	slice(c, &call.Requests, number)
	number(c, &call.Conn)
	number(c, &call.Worker)
	number(c, &call.BodyHash)
	number(c, &call.IdempotencyKey)
	c.moment(&call.Start)
	c.moment(&call.End)
	text(c, &call.Outcome)
	number(c, &call.Status)
	number(c, &call.UpstreamStatus)
	text(c, &call.Effect)
	number(c, &call.Transaction)
	troubled := call.Trouble != nil
	c.flags(&call.Reused, &call.TracedOnly, &call.Forwarded, &troubled)
	if troubled || call.Trouble != nil {
		call.Trouble = pointed(c, call.Trouble, (*coder).trouble)
	}
	rest(c, call)
}

func (c *coder) head(h *history.Head) {
	text(c, &h.Proxy)
	text(c, &h.Replica)
	text(c, &h.Method)
	text(c, &h.Host)
	text(c, &h.Path)
	// Heads that differ in their path still share their header.
	h.Header = c.headers.code(c, reflect.ValueOf(h.Header).Pointer(), func() http.Header {
		return unflatten(c.bytes([]byte(flatten(h.Header))))
	})
	rest(c, h)
}

func (c *coder) trouble(t *history.Trouble) {
	slice(c, &t.Faults, number)
	slice(c, &t.Holds, (*coder).hold)
	text(c, &t.Error)
	rest(c, t)
}

func (c *coder) hold(h *history.Hold) {
	c.moment(&h.Start)
	c.moment(&h.End)
	c.flags(&h.Released)
	rest(c, h)
}
