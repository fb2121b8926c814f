package saved

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrCutShort means that a file lacks its end, so that runs may be missing from it.
var ErrCutShort = errors.New("the history is cut short")

// Read yields a file's runs one at a time, with their requests and calls in an archive. An error ends the sequence;
// only a sequence without one was the whole file. Before ErrCutShort come the runs that were under way at that
// point, as far as they were saved.
func Read(in io.Reader) iter.Seq2[Run, error] {
	return func(yield func(Run, error) bool) {
		r := &reader{decoder: json.NewDecoder(transform.NewReader(in, unicode.BOMOverride(transform.Nop))), line: 1}
		nextRun, err := r.begin()
		if err != nil {
			yield(Run{}, err)
			return
		}
		run, err := nextRun()
		for ; err == nil; run, err = nextRun() {
			if !yield(run, nil) {
				return
			}
		}
		switch {
		case errors.Is(err, errEndMark):
		case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
			r.salvage(yield)
		default:
			yield(Run{}, fmt.Errorf("the history is damaged at line %d: %w", r.line, err))
		}
	}
}

// errEndMark tells that the file has come to its proper end.
var errEndMark = errors.New("end mark")

type reader struct {
	decoder    *json.Decoder
	line, runs int
	underWay   map[int]*runReader
}

// begin reads the header, and returns the function that reads runs of that version.
func (r *reader) begin() (nextRun func() (Run, error), err error) {
	var header fileHeader
	switch err := r.decoder.Decode(&header); {
	case errors.As(err, new(*fs.PathError)):
		return nil, errors.Unwrap(err)
	case err != nil || header.Version < 1:
		return nil, errors.New("not a history; chaos run --history FILE saves one")
	case header.Version > version:
		return nil, fmt.Errorf("a history of version %d, and this chaos reads up to version %d; upgrade chaos", header.Version, version)
	case header.Version == 1:
		return r.nextVersion1Run, nil
	}
	r.underWay = map[int]*runReader{}
	return r.nextRun, nil
}

func decode[T any](r *reader) (next T, err error) {
	r.line++
	err = r.decoder.Decode(&next)
	return next, err
}

// nextRun reads until some run is over.
func (r *reader) nextRun() (Run, error) {
	for {
		next, err := decode[line](r)
		switch run := r.underWay[next.Run]; {
		case err != nil:
			return Run{}, err
		case next.End != nil:
			return Run{}, r.end(*next.End)
		case next.Begin != nil && next.Run == r.runs+1:
			r.runs++
			r.underWay[next.Run] = newRunReader(*next.Begin)
		case run == nil:
			return Run{}, errors.New("the line belongs to no run that is under way")
		default:
			if err := run.add(next); err != nil {
				return Run{}, err
			}
			if next.Checkpoint != nil && next.Checkpoint.Last {
				delete(r.underWay, next.Run)
				return run.Run, nil
			}
		}
	}
}

func (r *reader) end(end endMark) error {
	if whole := r.runs - len(r.underWay); whole != end.Runs {
		return fmt.Errorf("it holds %d of %d runs", whole, end.Runs)
	}
	switch _, err := decode[json.RawMessage](r); {
	case errors.Is(err, io.EOF):
		return errEndMark
	case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
		return err
	}
	return errors.New("there is more after the end mark")
}

// salvage yields what a file that is cut short has of the runs that were under way.
func (r *reader) salvage(yield func(Run, error) bool) {
	for _, number := range slices.Sorted(maps.Keys(r.underWay)) {
		if run, saved := r.underWay[number].cutShort(); saved && !yield(run, nil) {
			return
		}
	}
	yield(Run{}, fmt.Errorf("%w at line %d", ErrCutShort, r.line))
}
