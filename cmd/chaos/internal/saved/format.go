// Package saved stores runs in a file, so that they can be judged again.
//
// The file is JSON, one record a line: a header, the runs, and an end mark. A run's record is followed by those of its
// requests, calls and samples. Responses and heads are shared, so each is written once, before its first use, and is
// then named by its position among those of its run, counted from 1.
package saved

import (
	"github.com/chaos/chaos/assert/history"
)

// Run is a history with the scenario that made it.
type Run struct {
	// Path is the scenario's file, and Source its self-contained text.
	Path   string `json:"path"`
	Source string `json:"source"`
	// Places tell where each check was written, which Source does not if the scenario extends another.
	Places []Place `json:"places,omitempty"`
	Repeat int     `json:"repeat,omitempty"`
	// Rerun is the command that repeats the run.
	Rerun   string           `json:"rerun,omitempty"`
	History *history.History `json:"history"`
}

// Place is a line of a file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

type header struct {
	Version int `json:"chaos_history"`
}

// record is a line after the header. Exactly one field is set.
type record struct {
	Run      *runRecord        `json:"run,omitempty"`
	Response *history.Response `json:"response,omitempty"`
	Request  *requestRecord    `json:"request,omitempty"`
	Head     *history.Head     `json:"head,omitempty"`
	Call     *callRecord       `json:"call,omitempty"`
	Sample   *history.Sample   `json:"sample,omitempty"`
	End      *endRecord        `json:"end,omitempty"`
}

// runRecord has a history without its long lists, and their lengths.
type runRecord struct {
	Run
	Requests int `json:"requests"`
	Calls    int `json:"calls"`
	Samples  int `json:"samples"`
}

type requestRecord struct {
	history.Request
	Response int `json:"response,omitempty"`
}

type callRecord struct {
	history.Call
	Head int `json:"head"`
}

type endRecord struct {
	Runs int `json:"runs"`
}
