package faultproxy

import (
	"fmt"
	"reflect"

	"golang.org/x/net/http/httpguts"
)

type validator interface{ Validate() error }

// validateAll returns the first error of the parts that are present.
func validateAll(parts ...validator) error {
	for _, part := range parts {
		if v := reflect.ValueOf(part); v.Kind() == reflect.Pointer && v.IsNil() {
			continue
		}
		if err := part.Validate(); err != nil {
			return err
		}
	}
	return nil
}

func validateHeaders(headers map[string]string) error {
	for name, value := range headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return fmt.Errorf("%q is not a header name", name)
		}
		if !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Errorf("header %s holds a line break or a control character", name)
		}
	}
	return nil
}

func count(conditions ...bool) int {
	n := 0
	for _, holds := range conditions {
		if holds {
			n++
		}
	}
	return n
}
