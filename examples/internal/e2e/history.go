package e2e

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/chaos/chaos/assert/history"
)

// ReadHistory reads the one run in a --history file, as docs/long-runs.md describes it. Responses have only their status.
func ReadHistory(path string) (*history.History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var (
		h       history.History
		headers = map[int]http.Header{}
		rest    = json.RawMessage("{}")
	)
	for lines := json.NewDecoder(file); lines.More(); {
		var line historyLine
		switch err := lines.Decode(&line); {
		case err != nil:
			return nil, err
		case line.Header != nil:
			headers[line.Header.Number] = line.Header.Value
		case line.Request != nil:
			request := line.Request.Request
			request.Response = &history.Response{Status: line.Request.Response.Status}
			h.AllRequests().Put(request.ID-1, request)
		case line.Call != nil:
			call := line.Call.Call
			call.Head = &line.Call.Head.Head
			call.Header = headers[line.Call.Head.Header]
			if n := line.Call.EarlierHolds; n > 0 {
				call.Trouble.Holds = append(h.Calls[line.Call.ID-1].Trouble.Holds[:n], call.Trouble.Holds...)
			}
			h.AllCalls().Put(line.Call.ID-1, call)
		case line.Checkpoint != nil:
			for _, change := range line.Checkpoint.Changes {
				rest = patch(rest, strings.Split(change.Path, "/")[1:], change.Value)
			}
			if line.Checkpoint.Last {
				return &h, json.Unmarshal(rest, &h)
			}
		}
	}
	return nil, errors.New(path + " holds no whole run")
}

type historyLine struct {
	Header *struct {
		Number int
		Value  http.Header
	}
	Request *struct {
		history.Request
		Response struct{ Status int } `json:"response"`
	}
	Call *struct {
		history.Call
		ID   int
		Head struct {
			history.Head
			Header int `json:"header"`
		} `json:"head"`
		EarlierHolds int `json:"earlier_holds"`
	}
	Checkpoint *struct {
		Changes []struct {
			Path  string
			Value json.RawMessage
		}
		Last bool
	}
}

// patch sets a part of a JSON document. What does not decode is a part that is not there yet.
func patch(document json.RawMessage, path []string, value json.RawMessage) json.RawMessage {
	if len(path) == 0 {
		return value
	}
	if index, err := strconv.Atoi(path[0]); err == nil {
		var items []json.RawMessage
		_ = json.Unmarshal(document, &items)
		if index == len(items) {
			items = append(items, nil)
		}
		items[index] = patch(items[index], path[1:], value)
		document, _ = json.Marshal(items)
		return document
	}
	fields := map[string]json.RawMessage{}
	_ = json.Unmarshal(document, &fields)
	fields[path[0]] = patch(fields[path[0]], path[1:], value)
	document, _ = json.Marshal(fields)
	return document
}
