package faultproxy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/faultproxy/internal/wire"
)

func (r *Reply) isForDatabase() bool { return r.forDatabase() != wire.Error{} }

func (r *Reply) forDatabase() wire.Error {
	asked := wire.Error{Name: strings.ToLower(r.Name), Code: r.SQLState, Message: r.Message}
	if r.Code != 0 {
		asked.Code = strconv.Itoa(r.Code)
	}
	return asked
}

func (r *Reply) describeForDatabase() string {
	asked := r.forDatabase()
	return cmp.Or(asked.Name, asked.Code, asked.Message)
}

// databaseKey is the key by which r gives an error that has no name.
func (r *Reply) databaseKey() string {
	switch {
	case r.SQLState != "":
		return "sqlstate"
	case r.Code != 0:
		return "code"
	}
	return "message"
}

func (r *Reply) validateForDatabase() error {
	switch {
	case r.Status != 0 || r.GRPC != "" || r.Body != "" || len(r.Headers) > 0 || r.RetryAfter != 0:
		return errors.New("error mixes the keys of an HTTP reply with those of a database error (name, sqlstate, code and message)")
	case count(r.Name != "", r.SQLState != "", r.Code != 0) > 1, r.Name != "" && r.Message != "":
		return errors.New("error takes one of name, sqlstate and code, and a named error has a message of its own")
	}
	return nil
}

func (h databaseHandler) namedError(r *Reply) (wire.NamedError, bool) {
	i := slices.IndexFunc(h.Errors, func(named wire.NamedError) bool { return r != nil && strings.EqualFold(named.Name, r.Name) })
	if i < 0 {
		return wire.NamedError{}, false
	}
	return h.Errors[i], true
}

func (h databaseHandler) checkError(r *Reply) error {
	if _, known := h.namedError(r); r == nil || known {
		return nil
	}
	if r.isForDatabase() && r.Name == "" && r.databaseKey() == h.ErrorKey {
		return h.CheckError(r.forDatabase())
	}
	var names []string
	for _, named := range h.Errors {
		names = append(names, named.Name)
	}
	return fmt.Errorf("error %s is not one that %s gives; use %s, or {%s: ...} for any other",
		errorEffect.describe(&Fault{Error: r}), h.Title, strings.Join(names, ", "), h.ErrorKey)
}
