package control

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy"
)

const masked = "[redacted]"

var (
	secretParts = strings.Fields("apikey authenticat authoriz cookie credential csrf jwt passphrase passw secret session signature token xsrf")
	// secretWords are too short to count inside a longer word.
	secretWords = strings.Fields("accesskey auth bearer key pass pw pwd sid sig")
)

// isSecret reports whether a header or query parameter with this name is likely to hold a credential.
func isSecret(name string) bool {
	name = strings.ToLower(name)
	if strings.Contains(name, "idempotency") {
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r < 'a' || r > 'z' }) {
		if slices.Contains(secretWords, word) {
			return true
		}
	}
	return slices.ContainsFunc(secretParts, func(part string) bool { return strings.Contains(name, part) })
}

// maskQuery masks the secret parameters of a path or a URL, and leaves every other byte.
func maskQuery(target string) string {
	path, query, found := strings.Cut(target, "?")
	if !found {
		return target
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		name, _, hasValue := strings.Cut(pair, "=")
		decoded, err := url.QueryUnescape(name)
		if hasValue && (err != nil || isSecret(decoded)) {
			pairs[i] = name + "=" + masked
		}
	}
	return path + "?" + strings.Join(pairs, "&")
}

// maskValue covers headers such as Referer too, whose URLs can hold credentials.
func maskValue(name, value string) string {
	if isSecret(name) {
		return masked
	}
	return maskQuery(value)
}

func maskCall(call *faultproxy.Call) {
	var header strings.Builder
	header.Grow(len(call.Header))
	for name, value := range call.Header.All() {
		header.WriteString(name + ": " + maskValue(name, value) + "\r\n")
	}
	call.Header, call.Path = faultproxy.Header(header.String()), maskQuery(call.Path)
}

func maskHeaders(headers map[string]string) map[string]string {
	headers = maps.Clone(headers)
	for name, value := range headers {
		headers[name] = maskValue(name, value)
	}
	return headers
}

func maskMatch(match *faultproxy.Match) *faultproxy.Match {
	if match == nil {
		return nil
	}
	safe := *match
	safe.Path, safe.Headers = maskQuery(safe.Path), maskHeaders(safe.Headers)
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
