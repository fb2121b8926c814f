package control

import (
	"encoding/json"

	"github.com/chaos/chaos/faultproxy"
)

type jsonObject map[string]json.RawMessage

// patched applies a JSON merge patch (RFC 7386) to a fault, which keeps its ID.
func patched(fault faultproxy.Fault, patch jsonObject) (changed faultproxy.Fault, err error) {
	encoded, err := json.Marshal(fault)
	if err == nil {
		err = json.Unmarshal(merge(encoded, patch, 0), &changed)
	}
	changed.ID = fault.ID
	return changed, err
}

// faultDepth is how deep a fault's objects nest, as in match.headers. Merging deeper would only cost time.
const faultDepth = 2

func merge(target json.RawMessage, patch jsonObject, depth int) json.RawMessage {
	var merged jsonObject
	if json.Unmarshal(target, &merged) != nil || merged == nil {
		merged = jsonObject{}
	}
	for key, value := range patch {
		var inner jsonObject
		switch {
		case string(value) == "null":
			delete(merged, key)
		case depth < faultDepth && json.Unmarshal(value, &inner) == nil:
			merged[key] = merge(merged[key], inner, depth+1)
		default:
			merged[key] = value
		}
	}
	encoded, _ := json.Marshal(merged) // its values have been read as JSON
	return encoded
}
