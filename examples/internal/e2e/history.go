package e2e

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/chaos/chaos/assert/history"
)

// ReadHistory reads the one run in a --history file, with its requests, but not their responses, and its calls.
func ReadHistory(path string) (*history.History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var (
		h     *history.History
		heads []*history.Head
	)
	for lines := json.NewDecoder(file); lines.More(); {
		var line struct {
			Run     *struct{ History *history.History }
			Head    *history.Head
			Request *struct {
				history.Request
				Response int `json:"response"`
			}
			Call *struct {
				history.Call
				Head int `json:"head"`
			}
		}
		switch err := lines.Decode(&line); {
		case err != nil:
			return nil, err
		case line.Run != nil:
			h = line.Run.History
		case line.Head != nil:
			heads = append(heads, line.Head)
		case line.Request != nil:
			h.Requests = append(h.Requests, line.Request.Request)
		case line.Call != nil:
			line.Call.Call.Head = heads[line.Call.Head-1]
			h.Calls = append(h.Calls, line.Call.Call)
		}
	}
	if h == nil {
		return nil, errors.New(path + " holds no run")
	}
	return h, nil
}
