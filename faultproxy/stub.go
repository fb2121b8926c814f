package faultproxy

import (
	"cmp"
	"encoding/json"
	"errors"
)

// Stub is an answer that stands in for an upstream's. Faults apply to it as to a real one.
type Stub struct {
	Match    *Match            `yaml:"match" doc:"The calls that get this answer. The default is all."`
	Status   int               `yaml:"status" chaos:"short" doc:"The HTTP status. The default is 200."`
	Headers  map[string]string `yaml:"headers" doc:"Response headers."`
	Body     string            `yaml:"body" doc:"The response body, as text."`
	JSON     json.RawMessage   `yaml:"json" doc:"The response body, as a value sent in JSON."`
	Latency  *Latency          `yaml:"latency" doc:"How long the stub works on each call."`
	Capacity int               `yaml:"capacity" chaos:"positive" doc:"How many calls it works on at once; the rest wait their turn. The default is no limit."`
}

// Validate refuses an answer that cannot be sent.
func (s Stub) Validate() error {
	switch {
	case s.Body != "" && s.JSON != nil:
		return errors.New("give a stub body or json, not both")
	case s.JSON != nil && !json.Valid(s.JSON):
		return errors.New("a stub's json is not valid JSON")
	case s.Capacity < 0:
		return errors.New("capacity cannot be negative")
	case s.Capacity > 0 && s.Latency == nil:
		return errors.New("capacity needs a latency, which is how long each call takes up its place")
	}
	return cmp.Or(validateStatus(s.Status), validateHeaders(s.Headers), validateAll(s.Match, s.Latency), httpHandler{}.checkMatch("match", s.Match))
}
