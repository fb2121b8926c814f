package redis

import (
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

// serverErrors are worded as Redis 7 words them, since clients such as go-redis compare the text.
var serverErrors = []struct {
	wire.NamedError
	message string
}{
	{wire.NamedError{Name: "loading", Fits: needsDataset}, "LOADING Redis is loading the dataset in memory"},
	{wire.NamedError{Name: "readonly", Fits: having(writes)}, "READONLY You can't write against a read only replica."},
	{wire.NamedError{Name: "oom", Fits: having(grows)}, "OOM command not allowed when used memory > 'maxmemory'."},
	{wire.NamedError{Name: "busy", Fits: worksOrPings}, "BUSY Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE."},
}

func namedErrors() []wire.NamedError {
	var named []wire.NamedError
	for _, e := range serverErrors {
		named = append(named, e.NamedError)
	}
	return named
}

func having(trait traits) func(*wire.Request) bool {
	return func(r *wire.Request) bool { return specs[r.Command].has(trait) }
}

func worksOrPings(r *wire.Request) bool { return r.Works() || r.Command == "PING" }

// needsDataset spares publishing and subscribing, which work while the server loads, and EXEC, which fails only
// because of what was queued.
func needsDataset(r *wire.Request) bool {
	return worksOrPings(r) && r.Role != wire.Commit && !specs[r.Command].has(subscribes) && !strings.HasSuffix(r.Command, "PUBLISH")
}

func checkError(e wire.Error) error {
	if strings.ContainsAny(e.Message, "\r\n") {
		return errors.New("a Redis error is one line, so message cannot hold a line break")
	}
	return nil
}

func messageOf(e *wire.Error) string {
	for _, known := range serverErrors {
		if known.Name == e.Name {
			return known.message
		}
	}
	return strings.TrimPrefix(e.Message, "-")
}

// statuses are those of the errors that are not a plain mistake of the caller's.
var statuses = map[string]int{
	"LOADING": http.StatusServiceUnavailable, "BUSY": http.StatusServiceUnavailable, "READONLY": http.StatusServiceUnavailable,
	"OOM": http.StatusServiceUnavailable, "MISCONF": http.StatusServiceUnavailable, "MASTERDOWN": http.StatusServiceUnavailable,
	"CLUSTERDOWN": http.StatusServiceUnavailable, "TRYAGAIN": http.StatusServiceUnavailable, "NOREPLICAS": http.StatusServiceUnavailable,
	"NOAUTH": http.StatusUnauthorized, "WRONGPASS": http.StatusUnauthorized, "NOPERM": http.StatusForbidden, "NOSCRIPT": http.StatusNotFound,
	"MOVED": http.StatusTemporaryRedirect, "ASK": http.StatusTemporaryRedirect, "REDIRECT": http.StatusTemporaryRedirect,
}

// errorCode is the word in capitals that begins an error. A script's error may begin with anything.
var errorCode = regexp.MustCompile(`^[A-Z]{2,20}\b`)

// failure reads an error. otherwise is the status of one that is not listed.
func failure(message string, otherwise int) wire.Result {
	result := wire.Result{Status: otherwise, Code: "ERR", Effect: wire.NoEffect}
	if code := errorCode.FindString(message); code != "" {
		result.Code = strings.Clone(code)
	}
	if status, listed := statuses[result.Code]; listed {
		result.Status = status
	} else if strings.HasPrefix(message, "ERR max number of clients") {
		result.Status = http.StatusServiceUnavailable
	}
	return result
}
