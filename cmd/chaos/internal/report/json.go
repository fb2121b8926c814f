package report

import (
	"encoding/json"
	"fmt"
	"io"
)

// WriteJSON writes the report in its stored form.
func (r Report) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(r)
}

// ParseJSON reads what WriteJSON wrote, in this or an earlier release. The path names it in errors.
func ParseJSON(path string, data []byte) (Report, error) {
	var r Report
	err := json.Unmarshal(data, &r)
	switch {
	case r.Version > Version:
		return Report{}, fmt.Errorf("%s is a report of version %d, and this chaos reads up to version %d; upgrade chaos", path, r.Version, Version)
	case err != nil:
		return Report{}, fmt.Errorf("%s is not a whole report from chaos run --json: %w", path, err)
	case r.Version < 1 || r.Verdict == "" || len(r.Scenarios) == 0:
		return Report{}, fmt.Errorf("%s is not a report from chaos run --json: it lacks a version, a verdict or scenarios", path)
	}
	return r, nil
}
