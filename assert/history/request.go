package history

import "net/http"

// RequestIDText stands for the request's own id wherever a response or a call's path repeats it.
// That lets equal answers share one record, and lets a check ask for the id as the scenario writes it.
const RequestIDText = "${request.id}"

// Request is one request from traffic to the target.
type Request struct {
	// ID is its position in History.Requests, counted from 1.
	ID      int    `json:"id"`
	Traffic string `json:"traffic"`
	// Journey is the ID of the first request of its journey, and 0 outside of one.
	Journey int `json:"journey,omitempty"`
	// Due is when the schedule wanted it sent. Latency counts from here.
	Due Time `json:"due"`
	// Sent is when the runner began to send it; the difference from Due is the runner's own lag.
	Sent    Time    `json:"sent"`
	End     Time    `json:"end,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Response is set once the request has ended. Equal responses are shared: do not change one.
	Response *Response `json:"response,omitempty"`
}

// Outcome tells how a request ended.
type Outcome string

// The outcomes of a request.
const (
	Pending  Outcome = "pending"   // in flight, or cut off by the end of the run
	Answered Outcome = "answered"  // with any status, and the whole body
	TimedOut Outcome = "timed_out" // the traffic's own timeout
	Failed   Outcome = "failed"    // refused, reset or cut short
	NotSent  Outcome = "not_sent"  // the runner lacked the means, such as descriptors; no fault of the target
)

// Response is what a request got.
type Response struct {
	// Status is the HTTP status; for gRPC, the one that corresponds to its code. It is 0 without an answer.
	Status int `json:"status,omitempty"`
	// GRPC is the name of the gRPC code, as in "unavailable".
	GRPC string `json:"grpc,omitempty"`
	// Header lacks Date, and its credentials are masked.
	Header http.Header `json:"header,omitempty"`
	// Body is the decoded body as UTF-8. For gRPC it is the reply as JSON; for a browser, the visible part of the page as HTML.
	Body string `json:"body,omitempty"`
	// Partial means that Body is only the start of the body, or none of it, so that what it lacks proves nothing.
	Partial bool `json:"partial,omitempty"`
	// HeaderLost means that Header was not kept, because the run had used up its memory for responses.
	HeaderLost bool   `json:"header_lost,omitempty"`
	Error      string `json:"error,omitempty"`
	// Uncaptured tells what a step of a journey could not capture from this answer, which ended the journey.
	Uncaptured string `json:"uncaptured,omitempty"`
	// Screenshot is a JPEG of the page, kept for a few browser requests.
	Screenshot []byte `json:"screenshot,omitempty"`
	// Stored is set by an [Archive] that has left Header and Body on disk, and so has set HeaderLost and Partial.
	Stored interface{ Load() *Response } `json:"-"`
	// ScreenshotWithheld means that there would be one, but the page showed a secret.
	ScreenshotWithheld bool `json:"screenshot_withheld,omitempty"`
}

// Whole returns the response with as much of its header and body as was recorded. It returns nil for nil.
func (r *Response) Whole() *Response {
	if r == nil || r.Stored == nil {
		return r
	}
	return r.Stored.Load()
}
