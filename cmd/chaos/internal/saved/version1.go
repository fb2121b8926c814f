package saved

import (
	"errors"
	"fmt"

	"github.com/chaos/chaos/assert/history"
)

// version1Line is a line of a file of version 1, which was written once each run was over. Exactly one field is set.
//
// A run's line is followed by those of its requests, calls and samples. Each response and head is written once,
// before its first use, and is then named by its position among those of its run, counted from 1.
type version1Line struct {
	Run      *version1Run      `json:"run"`
	Response *history.Response `json:"response"`
	Request  *struct {
		history.Request
		Response int `json:"response"`
	} `json:"request"`
	Head *history.Head `json:"head"`
	Call *struct {
		history.Call
		Head int `json:"head"`
	} `json:"call"`
	Sample *history.Sample `json:"sample"`
	End    *endMark        `json:"end"`
}

// version1Run has a history without its long lists, and their lengths.
type version1Run struct {
	Run
	Requests int `json:"requests"`
	Calls    int `json:"calls"`
	Samples  int `json:"samples"`
}

func (r *reader) nextVersion1Run() (Run, error) {
	first, err := decode[version1Line](r)
	switch {
	case err != nil:
		return Run{}, err
	case first.End != nil:
		return Run{}, r.end(*first.End)
	case first.Run == nil || first.Run.History == nil:
		return Run{}, errors.New("expected a run or the end mark")
	}
	r.runs++
	b := version1Reader{run: first.Run, records: newRecords()}
	for !b.complete() {
		next, err := decode[version1Line](r)
		if err == nil {
			err = b.add(next)
		}
		if err != nil {
			return Run{}, err
		}
	}
	return b.run.Run, b.attach(b.run.History)
}

type version1Reader struct {
	run *version1Run
	records
	responses []*history.Response
	heads     []*history.Head
}

func (b *version1Reader) complete() bool {
	return b.archive.Requests.Len() == b.run.Requests && b.archive.Calls.Len() == b.run.Calls && len(b.run.History.Samples) == b.run.Samples
}

func (b *version1Reader) add(l version1Line) error {
	switch {
	case l.Response != nil:
		b.responses = append(b.responses, l.Response)
	case l.Head != nil:
		b.heads = append(b.heads, l.Head)
	case l.Request != nil:
		response, err := lookUp(b.responses, l.Request.Response)
		if err != nil {
			return fmt.Errorf("the response to request %d is missing", l.Request.ID)
		}
		l.Request.Request.Response = response
		return b.putRequest(l.Request.Request)
	case l.Call != nil:
		l.Call.Call.Head, _ = lookUp(b.heads, l.Call.Head) // putCall refuses a call without one.
		return b.putCall(b.archive.Calls.Len(), l.Call.Call)
	case l.Sample != nil:
		b.run.History.Samples = append(b.run.History.Samples, *l.Sample)
	default:
		return errors.New("some of the run's requests, calls or samples are missing")
	}
	return nil
}
