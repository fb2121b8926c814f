package saved

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"slices"
	"unique"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/chaos/chaos/assert/history"
)

// trustedCount bounds the memory that a run's record can claim before the records that it announces have been seen.
const trustedCount = 1 << 21

// Read yields a file's runs one at a time. An error ends the sequence; only a sequence without one was the whole file.
func Read(in io.Reader) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		r := reader{decoder: json.NewDecoder(transform.NewReader(in, unicode.BOMOverride(transform.Nop))), line: 1}
		if err := r.header(); err != nil {
			yield(Run{}, err)
			return
		}
		for {
			run, more, err := r.run()
			if err != nil {
				yield(Run{}, r.describe(err))
				return
			}
			if !more || !yield(run, nil) {
				return
			}
		}
	}
}

type reader struct {
	decoder    *json.Decoder
	line, runs int
}

func (r *reader) header() error {
	var h header
	switch err := r.decoder.Decode(&h); {
	case errors.As(err, new(*fs.PathError)):
		return errors.Unwrap(err)
	case err != nil || h.Version < 1:
		return errors.New("not a history; chaos run --history FILE saves one")
	case h.Version > history.Version:
		return fmt.Errorf("a history of version %d, and this chaos reads up to version %d; upgrade chaos", h.Version, history.Version)
	}
	return nil
}

func (r *reader) next() (record, error) {
	var next record
	r.line++
	err := r.decoder.Decode(&next)
	return next, err
}

func (r *reader) describe(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the history is cut short at line %d, so it cannot be judged", r.line)
	}
	return fmt.Errorf("the history is damaged at line %d: %w", r.line, err)
}

func (r *reader) run() (run Run, more bool, err error) {
	first, err := r.next()
	switch {
	case err != nil:
		return Run{}, false, err
	case first.End != nil:
		return Run{}, false, r.end(*first.End)
	case first.Run == nil || first.Run.History == nil:
		return Run{}, false, errors.New("expected a run or the end mark")
	}
	r.runs++
	b := newBuilder(first.Run)
	for !b.complete() {
		next, err := r.next()
		if err == nil {
			err = b.add(next)
		}
		if err != nil {
			return Run{}, false, err
		}
	}
	return b.run.Run, true, nil
}

func (r *reader) end(end endRecord) error {
	if end.Runs != r.runs {
		return fmt.Errorf("it holds %d of %d runs", r.runs, end.Runs)
	}
	switch _, err := r.next(); {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	return errors.New("there is more after the end mark")
}

// builder puts a run together, and refuses references that would lead a check astray.
type builder struct {
	run       *runRecord
	responses []*history.Response
	heads     []*history.Head
}

func newBuilder(run *runRecord) *builder {
	h := run.History
	h.Requests = slices.Grow(h.Requests[:0], min(max(run.Requests, 0), trustedCount))
	h.Calls = slices.Grow(h.Calls[:0], min(max(run.Calls, 0), trustedCount))
	return &builder{run: run, responses: []*history.Response{nil}, heads: []*history.Head{nil}}
}

func (b *builder) complete() bool {
	h := b.run.History
	return len(h.Requests) == b.run.Requests && len(h.Calls) == b.run.Calls && len(h.Samples) == b.run.Samples
}

func (b *builder) add(r record) error {
	switch {
	case r.Response != nil:
		b.responses = append(b.responses, r.Response)
	case r.Head != nil:
		b.heads = append(b.heads, r.Head)
	case r.Request != nil:
		return b.addRequest(r.Request)
	case r.Call != nil:
		return b.addCall(r.Call)
	case r.Sample != nil:
		b.run.History.Samples = append(b.run.History.Samples, *r.Sample)
	default:
		return errors.New("some of the run's requests, calls or samples are missing")
	}
	return nil
}

func (b *builder) addRequest(r *requestRecord) error {
	h, request := b.run.History, r.Request
	if want := len(h.Requests) + 1; request.ID != want {
		return fmt.Errorf("expected request %d, not %d", want, request.ID)
	}
	if r.Response < 0 || r.Response >= len(b.responses) || r.Response == 0 && request.Outcome == history.Answered {
		return fmt.Errorf("the response to request %d is missing", request.ID)
	}
	request.Response = b.responses[r.Response]
	request.Traffic, request.Outcome = shared(request.Traffic), shared(request.Outcome)
	h.Requests = append(h.Requests, request)
	return nil
}

func (b *builder) addCall(r *callRecord) error {
	h, call := b.run.History, r.Call
	if r.Head < 1 || r.Head >= len(b.heads) {
		return errors.New("the call's head is missing")
	}
	if outside(call.Requests, b.run.Requests) || call.Trouble != nil && outside(call.Trouble.Faults, len(h.Faults)) {
		return errors.New("the call names a request or a fault that the run does not have")
	}
	call.Head, call.Outcome = b.heads[r.Head], shared(call.Outcome)
	h.Calls = append(h.Calls, call)
	return nil
}

func outside(ids []int, count int) bool {
	return slices.ContainsFunc(ids, func(id int) bool { return id < 1 || id > count })
}

// shared keeps one copy of a text that a million records repeat.
func shared[T ~string](text T) T { return unique.Make(text).Value() }
