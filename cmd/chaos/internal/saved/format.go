// Package saved stores runs in a file as they happen, so that they can be judged again, even after a crash.
//
// The file is JSON, one record a line: a header, the lines of the runs, which may be mixed, and an end mark. A run's
// lines count only up to its last checkpoint. docs/long-runs.md describes them.
package saved

import (
	"net/http"

	"github.com/chaos/chaos/assert/history"
)

// version is that of the files that a Writer makes. New fields do not change it.
const version = 2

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
	History *history.History `json:"history,omitempty"`
}

// Place is a line of a file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

type fileHeader struct {
	Version int `json:"chaos_history"`
}

// line is a line after the header. It has one of the pointers and, unless it is the end mark, the number of its run.
type line struct {
	Run        int                  `json:"run,omitempty"`
	Begin      *Run                 `json:"begin,omitempty"`
	Header     *shared[http.Header] `json:"header,omitempty"`
	Body       *shared[string]      `json:"body,omitempty"`
	Request    *requestLine         `json:"request,omitempty"`
	Call       *callLine            `json:"call,omitempty"`
	Checkpoint *checkpoint          `json:"checkpoint,omitempty"`
	End        *endMark             `json:"end,omitempty"`
}

// shared is a value that later lines of its run name by its number. Numbers count from 1, and start over now and
// then, so that neither side has to remember all the values.
type shared[T any] struct {
	Number int `json:"number"`
	Value  T   `json:"value"`
}

// requestLine replaces any earlier one with its ID, as callLine does.
type requestLine struct {
	history.Request
	Response *responseLine `json:"response,omitempty"`
}

type responseLine struct {
	history.Response
	Header int `json:"header,omitempty"`
	Body   int `json:"body,omitempty"`
}

type callLine struct {
	// ID is its position in the history's calls, counted from 1.
	ID   int       `json:"id"`
	Head *headLine `json:"head"`
	history.Call
	// EarlierHolds is how many of its holds are left out, because the line that it replaces began with the same.
	// A connection that lasts all night can have very many.
	EarlierHolds int `json:"earlier_holds,omitempty"`
}

type headLine struct {
	history.Head
	Header int `json:"header,omitempty"`
}

// checkpoint marks a point at which the lines so far give the run's history as it then was.
type checkpoint struct {
	// Lines counts the lines of the run before this one, which shows if any were lost.
	Lines int `json:"lines"`
	// Changes are those to everything but the requests and calls.
	Changes []change `json:"changes,omitempty"`
	// Last means that the run is over.
	Last bool `json:"last,omitempty"`
}

type endMark struct {
	Runs int `json:"runs"`
}
