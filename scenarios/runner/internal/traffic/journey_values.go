package traffic

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy/secret"
	"github.com/chaos/chaos/scenarios"
)

// captures are the values that a visitor has captured, by name.
type captures map[string]string

var (
	capturedText = regexp.MustCompile(`\$\{var\.([^}]+)\}`)
	capturedJSON = regexp.MustCompile(`\$\{var\.([^}]+)\}|"\$\{json\.([^}]+)\}"`)
	jsonLiteral  = regexp.MustCompile(`^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$`)
)

func isCapturedAddress(address string) bool { return strings.HasPrefix(address, "${var.") }

// fill puts the values into a request, each escaped for its place, since the target chose them.
func (c captures) fill(spec scenarios.HTTP) scenarios.HTTP {
	spec.Request = &scenarios.Request{Method: spec.Request.Method, URL: c.fillAddress(spec.Request.URL)}
	spec.Body = c.fillText(spec.Body, asItIs)
	spec.Headers = c.fillHeaders(spec.Headers)
	spec.Form = c.fillForm(spec.Form)
	if spec.JSON != nil {
		spec.JSON = capturedJSON.ReplaceAllFunc(spec.JSON, c.fillJSON)
	}
	return spec
}

func asItIs(value string) string { return value }

func (c captures) fillText(text string, escape func(string) string) string {
	return capturedText.ReplaceAllStringFunc(text, func(written string) string {
		if value, known := c[capturedText.FindStringSubmatch(written)[1]]; known {
			return escape(value)
		}
		return written
	})
}

var oneLine = strings.NewReplacer("\r", " ", "\n", " ")

func (c captures) fillHeaders(headers map[string]string) map[string]string {
	headers = maps.Clone(headers)
	for name, text := range headers {
		headers[name] = c.fillText(text, oneLine.Replace)
	}
	return headers
}

func (c captures) fillForm(form url.Values) url.Values {
	filled := maps.Clone(form)
	for name, texts := range form {
		filled[name] = nil
		for _, text := range texts {
			filled.Add(name, c.fillText(text, asItIs))
		}
	}
	return filled
}

func (c captures) fillAddress(address string) string {
	start := ""
	if isCapturedAddress(address) {
		end := strings.Index(address, "}") + 1
		start, address = c.fillText(address[:end], asItIs), address[end:]
	}
	path, query, hasQuery := strings.Cut(address, "?")
	if hasQuery {
		query = "?" + c.fillText(query, url.QueryEscape)
	}
	return start + c.fillText(path, url.PathEscape) + query
}

func (c captures) fillJSON(written []byte) []byte {
	names := capturedJSON.FindSubmatch(written)
	value, known := c[string(names[1])+string(names[2])]
	quoted, _ := json.Marshal(value) // A string always encodes.
	switch {
	case !known:
		return written
	case names[1] != nil:
		return quoted[1 : len(quoted)-1]
	case jsonLiteral.MatchString(value):
		return []byte(value)
	}
	return quoted
}

// minSecret keeps a short value, which any page may hold by chance, from being masked.
const minSecret = 8

// hideIn masks the values that were captured under the name of a credential. Each visitor has its own, so the run's
// list of secrets cannot hold them.
func (c captures) hideIn(response history.Response) history.Response {
	var secrets []string
	for name, value := range c {
		if len(value) >= minSecret && (secret.Masker{}).Hide(name, value) != value {
			secrets = append(secrets, value)
		}
	}
	if secrets == nil {
		return response
	}
	masker := secret.NewMasker(secrets)
	hide := func(text string) string {
		return masker.Replace("", text, func(written, known string) string {
			if known == "" {
				return written
			}
			return secret.Mask
		})
	}
	response.Body = hide(response.Body)
	for _, values := range response.Header {
		for i := range values {
			values[i] = hide(values[i])
		}
	}
	return response
}
