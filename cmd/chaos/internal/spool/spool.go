// Package spool keeps the requests and calls of a run in a temporary file, so that memory does not limit its length.
// A short run never gets as far as the file.
package spool

import "github.com/chaos/chaos/assert/history"

// New returns an empty archive. Calling release frees its disk space at once, and ends its use and that of its
// snapshots. Otherwise the garbage collector does so.
func New() (archive *history.Archive, release func()) {
	f := &file{}
	responses := &responseStore{file: f}
	requests := &list[history.Request]{file: f, kind: kind[history.Request]{
		life:   (*history.Request).Life,
		ended:  func(r *history.Request) bool { return r.Outcome != history.Pending },
		admit:  func(r *history.Request) { r.Response = responses.store(r.Response) },
		fields: func(c *coder, r *history.Request) { c.request(r, responses) },
	}}
	calls := &list[history.Call]{file: f, kind: kind[history.Call]{
		life:   (*history.Call).Life,
		ended:  func(c *history.Call) bool { return c.Outcome != history.CallOpen },
		admit:  func(*history.Call) {},
		fields: (*coder).call,
	}}
	return &history.Archive{Requests: requests, Calls: calls}, f.close
}
