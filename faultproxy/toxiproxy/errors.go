package toxiproxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/chaos/chaos/faultproxy/control"
)

// failure is an error as it travels. Clients match on Toxiproxy's messages, so they are kept to the letter.
type failure struct {
	Message string `json:"error"`
	Status  int    `json:"status"`
}

func (f *failure) Error() string { return f.Message }

var (
	errNoProxy     = &failure{"proxy not found", http.StatusNotFound}
	errNoToxic     = &failure{"toxic not found", http.StatusNotFound}
	errProxyExists = &failure{"proxy already exists", http.StatusConflict}
	errToxicExists = &failure{"toxic already exists", http.StatusConflict}
	errToxicType   = &failure{"invalid toxic type", http.StatusBadRequest}
	errStream      = &failure{"stream was invalid, can be either upstream or downstream", http.StatusBadRequest}
)

func badBody(err error) error {
	return &failure{"bad request body: " + err.Error(), http.StatusBadRequest}
}

func missing(field string) error {
	return &failure{"missing required field: " + field, http.StatusBadRequest}
}

func failureOf(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	switch {
	case errors.Is(err, control.ErrNotFound):
		return errNoProxy
	case errors.Is(err, control.ErrExists):
		return errProxyExists
	case errors.Is(err, control.ErrBusy):
		return &failure{err.Error(), http.StatusConflict}
	case errors.Is(err, control.ErrInvalid):
		return &failure{err.Error(), http.StatusBadRequest}
	}
	return &failure{err.Error(), http.StatusInternalServerError}
}

// decode is as lenient as Toxiproxy: absent and null fields keep their values, and unknown ones are ignored.
func decode[T any](body []byte, into T) error {
	if err := json.NewDecoder(bytes.NewReader(body)).Decode(into); err != nil {
		return badBody(err)
	}
	return nil
}
