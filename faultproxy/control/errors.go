package control

import (
	"errors"
	"fmt"
	"net/http"
)

// The kinds of error that a [Registry] and a [Client] return, for [errors.Is].
var (
	ErrInvalid  = errors.New("invalid")   // the request can never succeed
	ErrNotFound = errors.New("not found") // no such proxy, fault or lease
	ErrExists   = errors.New("exists")    // the name is taken
	ErrBusy     = errors.New("busy")      // a lease, or somebody else's fault, is in the way

	errUnauthorized = errors.New("unauthorized")
	errForbidden    = errors.New("forbidden")
	errTooLarge     = errors.New("too large")
	errLimit        = errors.New("limit")
	errMethod       = errors.New("method not allowed")
)

var statuses = map[error]int{
	ErrInvalid:      http.StatusBadRequest,
	ErrNotFound:     http.StatusNotFound,
	ErrExists:       http.StatusConflict,
	ErrBusy:         http.StatusLocked,
	errUnauthorized: http.StatusUnauthorized,
	errForbidden:    http.StatusForbidden,
	errTooLarge:     http.StatusRequestEntityTooLarge,
	errLimit:        http.StatusTooManyRequests,
	errMethod:       http.StatusMethodNotAllowed,
}

// problem is an error of a known kind, in the shape in which it travels.
type problem struct {
	Message string `json:"error"`
	Status  int    `json:"status"`
}

func fail(kind error, format string, args ...any) error {
	return &problem{fmt.Sprintf(format, args...), statuses[kind]}
}

func (p *problem) Error() string { return p.Message }

func (p *problem) Is(kind error) bool {
	for known, status := range statuses {
		if status == p.Status {
			return errors.Is(known, kind)
		}
	}
	return false
}
