package saved

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/spool"
)

// runReader puts a run together from its lines.
type runReader struct {
	// Run's history is as of the last checkpoint.
	Run
	records
	lines   int
	headers []http.Header
	bodies  []string
	// continued wait for the checkpoint, since they extend holds that the last one still has.
	continued []*callLine
}

func newRunReader(run Run) *runReader {
	run.History = &history.History{}
	return &runReader{Run: run, records: newRecords(), lines: 1}
}

func (r *runReader) add(l line) error {
	defer func() { r.lines++ }()
	switch {
	case l.Header != nil:
		return define(&r.headers, l.Header)
	case l.Body != nil:
		return define(&r.bodies, l.Body)
	case l.Request != nil:
		return r.addRequest(l.Request)
	case l.Call != nil:
		return r.addCall(l.Call)
	case l.Checkpoint != nil:
		return r.reach(l.Checkpoint)
	}
	return errors.New("the line holds no record that this chaos knows")
}

func define[T any](known *[]T, next *shared[T]) error {
	if next.Number != 1 && next.Number != len(*known)+1 {
		return errors.New("a header or a body before this one is missing")
	}
	*known = append((*known)[:next.Number-1], next.Value)
	return nil
}

// lookUp gives the zero value for the number 0.
func lookUp[T any](known []T, number int) (value T, err error) {
	if number < 0 || number > len(known) {
		return value, errors.New("the header or the body that it names is missing")
	}
	if number > 0 {
		value = known[number-1]
	}
	return value, nil
}

func (r *runReader) addRequest(l *requestLine) error {
	request := l.Request
	if l.Response != nil {
		header, headerErr := lookUp(r.headers, l.Response.Header)
		body, bodyErr := lookUp(r.bodies, l.Response.Body)
		if err := cmp.Or(headerErr, bodyErr); err != nil {
			return err
		}
		request.Response = &l.Response.Response
		request.Response.Header, request.Response.Body = header, body
	}
	return r.putRequest(request)
}

func (r *runReader) addCall(l *callLine) (err error) {
	if l.Head != nil {
		l.Call.Head = &l.Head.Head
		l.Head.Head.Header, err = lookUp(r.headers, l.Head.Header)
	}
	switch {
	case err != nil:
		return err
	case l.EarlierHolds != 0:
		r.continued = append(r.continued, l)
		return nil
	}
	return r.putCall(l.ID-1, l.Call)
}

func (r *runReader) continueCall(l *callLine) error {
	var earlier *history.Trouble
	if l.ID >= 1 && l.ID <= r.archive.Calls.Len() {
		earlier = r.archive.Calls.At(l.ID - 1).Trouble
	}
	if earlier == nil || l.Trouble == nil || l.EarlierHolds < 0 || l.EarlierHolds > len(earlier.Holds) {
		return fmt.Errorf("the earlier holds of call %d are missing", l.ID)
	}
	l.Trouble.Holds = append(earlier.Holds[:l.EarlierHolds], l.Trouble.Holds...)
	return r.putCall(l.ID-1, l.Call)
}

func (r *runReader) reach(c *checkpoint) error {
	if c.Lines != r.lines {
		return fmt.Errorf("its run should have %d lines before it, and has %d", c.Lines, r.lines)
	}
	for _, call := range r.continued {
		if err := r.continueCall(call); err != nil {
			return err
		}
	}
	r.continued = nil
	for _, change := range c.Changes {
		if err := change.apply(r.History); err != nil {
			return err
		}
	}
	return r.attach(r.History)
}

// cutShort returns the run as of its last checkpoint, if it had one.
func (r *runReader) cutShort() (run Run, saved bool) {
	h := r.History
	if h.Archive == nil {
		return Run{}, false
	}
	h.Ending, h.Reason = history.CutShort, "its history stops early, as it does when chaos is killed or the disk is full"
	return r.Run, true
}

// records takes the requests and calls of a run, and refuses references that would lead a check astray.
type records struct {
	archive *history.Archive
	// lastFault is the highest ID that a call has named.
	lastFault int
}

var errStrayReference = errors.New("a call names a request or a fault that the run does not have")

func newRecords() records {
	archive, _ := spool.New()
	return records{archive: archive}
}

func (r *records) putRequest(request history.Request) error {
	if next := r.archive.Requests.Len() + 1; request.ID < 1 || request.ID > next {
		return fmt.Errorf("expected request %d, not %d", next, request.ID)
	}
	if request.Response == nil && request.Outcome == history.Answered {
		return fmt.Errorf("the response to request %d is missing", request.ID)
	}
	r.archive.Requests.Put(request.ID-1, request)
	return nil
}

func (r *records) putCall(index int, call history.Call) error {
	if next := r.archive.Calls.Len(); index < 0 || index > next {
		return fmt.Errorf("expected call %d, not %d", next+1, index+1)
	}
	if call.Head == nil {
		return errors.New("the call's head is missing")
	}
	for _, id := range call.Requests {
		if id < 1 || id > r.archive.Requests.Len() {
			return errStrayReference
		}
	}
	if call.Trouble != nil {
		for _, id := range call.Trouble.Faults {
			if id < 1 {
				return errStrayReference
			}
			r.lastFault = max(r.lastFault, id)
		}
	}
	r.archive.Calls.Put(index, call)
	return nil
}

// attach gives a history the records so far.
func (r *records) attach(h *history.History) error {
	if r.lastFault > len(h.Faults) {
		return errStrayReference
	}
	h.Requests, h.Calls = nil, nil
	h.Archive = &history.Archive{Requests: r.archive.Requests.Snapshot(), Calls: r.archive.Calls.Snapshot()}
	return nil
}
