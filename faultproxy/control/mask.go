package control

import (
	"maps"
	"strings"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/secret"
)

// masker knows no values, since a proxy does not see the scenario.
var masker secret.Masker

// tagged keeps apart the calls that differ in a secret, or checks would take one for a retry of the other.
func tagged(written, _ string) string { return secret.Tag(written) }

func maskCall(call *faultproxy.Call) {
	var header strings.Builder
	header.Grow(len(call.Header))
	for name, value := range call.Header.All() {
		header.WriteString(name + ": " + masker.Hide(name, value) + "\r\n")
	}
	call.Header, call.Path = faultproxy.Header(header.String()), masker.Replace("", call.Path, tagged)
	call.Cause, call.Unseen = masker.Hide("", call.Cause), masker.Hide("", call.Unseen)
}

func maskHeaders(headers map[string]string) map[string]string {
	headers = maps.Clone(headers)
	for name, value := range headers {
		headers[name] = masker.Hide(name, value)
	}
	return headers
}

func maskMatch(match *faultproxy.Match) *faultproxy.Match {
	if match == nil {
		return nil
	}
	safe := *match
	safe.Path, safe.Headers = masker.Hide("", safe.Path), maskHeaders(safe.Headers)
	return &safe
}

func maskFault(fault faultproxy.Fault) faultproxy.Fault {
	fault.Match, fault.Scope = maskMatch(fault.Match), maskMatch(fault.Scope)
	if fault.Error != nil {
		reply := *fault.Error
		reply.Headers = maskHeaders(reply.Headers)
		fault.Error = &reply
	}
	return fault
}
