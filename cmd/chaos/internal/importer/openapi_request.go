package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
	"gopkg.in/yaml.v3"
)

// request is an operation with values for its parameters. Its texts are a scenario's.
type request struct {
	method, path string
	query        []string
	headers      map[string]string
	body         entry
	// guessed names the required values of which the document has no example.
	guessed []string
	secrets *secrets
}

const requestID = "${request.id}"

func (r *request) address() string {
	if len(r.query) == 0 {
		return r.path
	}
	return r.path + "?" + strings.Join(r.query, "&")
}

func (r *request) entry() *entry {
	e := r.body
	e.Request, e.Headers = r.method+" "+r.address(), r.headers
	return &e
}

var pathParameter = regexp.MustCompile(`\{([^{}]*)\}`)

func (op operation) request() (*request, error) {
	r := &request{method: op.method, headers: map[string]string{}, secrets: newSecrets(nil)}
	inPath := map[string]string{}
	for _, p := range op.parameters() {
		values := r.valuesOf(p)
		switch {
		case values == nil:
		case p.In == openapi3.ParameterInPath:
			inPath[p.Name] = escapeAround(values.joined(p), url.PathEscape)
		case p.In == openapi3.ParameterInQuery:
			r.query = append(r.query, values.inQuery(p)...)
		default:
			r.add(p.In, p.Name, values.joined(p))
		}
	}
	// Some documents tell two operations of one path apart by a fragment.
	path, _, _ := strings.Cut(op.base+op.path, "#")
	r.path = pathParameter.ReplaceAllStringFunc(strings.ReplaceAll(path, "${", "%24{"), func(written string) string {
		name := strings.Trim(written, "{}")
		if inPath[name] == "" {
			r.guessed = append(r.guessed, name)
		}
		return cmp.Or(inPath[name], "1")
	})
	op.addCredentials(r)
	if op.streams() {
		r.body.Stream = map[string]int{"events": 1}
	}
	if op.RequestBody == nil || op.RequestBody.Value == nil || op.method == http.MethodGet && !op.RequestBody.Value.Required {
		return r, nil
	}
	return r, r.addBody(op.RequestBody.Value)
}

// parameters has the operation's own in place of those of its path with the same name.
func (op operation) parameters() (all []*openapi3.Parameter) {
	for _, ref := range slices.Concat(op.Parameters, op.item.Parameters) {
		if ref == nil || ref.Value == nil {
			continue
		}
		if !slices.ContainsFunc(all, func(p *openapi3.Parameter) bool { return p.In == ref.Value.In && p.Name == ref.Value.Name }) {
			all = append(all, ref.Value)
		}
	}
	return all
}

func (r *request) add(in, name, text string) {
	switch in {
	case openapi3.ParameterInQuery:
		r.query = append(r.query, queryEscape(name)+"="+text)
	case openapi3.ParameterInHeader:
		r.headers[Literal(name)] = text
	case openapi3.ParameterInCookie:
		r.headers["Cookie"] = strings.TrimPrefix(r.headers["Cookie"]+"; "+Literal(name)+"="+text, "; ")
	}
}

// part is a parameter's value, an item of it, or a property with its name.
type part struct{ property, text string }

type parts []part

// valuesOf returns nil for a parameter that is not sent. Optional ones are not, as their examples seldom fit together.
func (r *request) valuesOf(p *openapi3.Parameter) parts {
	switch {
	case isIdempotencyKey(p.Name):
		return parts{{text: requestID}}
	case !p.Required && p.In != openapi3.ParameterInPath:
		return nil
	case isSecret(p.Name) && (p.In != openapi3.ParameterInPath || !strings.EqualFold(p.Name, "key")):
		return parts{{text: fromEnv(envName(p.Name))}}
	}
	media := &openapi3.MediaType{Example: p.Example, Examples: p.Examples, Schema: p.Schema}
	for _, content := range p.Content { // There is at most one.
		media = cmp.Or(content, media)
	}
	value, guessed := exampleOf(media)
	if guessed {
		r.guessed = append(r.guessed, p.Name)
	}
	if len(p.Content) > 0 {
		return parts{{text: r.secrets.without("", string(value))}}
	}
	return r.split(parseJSON(value))
}

func isIdempotencyKey(name string) bool {
	return strings.Contains(strings.ToLower(name), "idempotency")
}

func (r *request) split(value *yaml.Node) (all parts) {
	for l := range leaves(value) {
		property := ""
		if value.Kind == yaml.MappingNode {
			property, _, _ = strings.Cut(strings.TrimPrefix(l.path, "$."), ".")
		}
		all = append(all, part{property, r.secrets.without(l.name, l.Value)})
	}
	return all
}

func (all parts) joined(p *openapi3.Parameter) string {
	var texts []string
	for _, each := range all {
		if each.property != "" {
			texts = append(texts, Literal(each.property))
		}
		texts = append(texts, each.text)
	}
	switch p.Style {
	case openapi3.SerializationSpaceDelimited:
		return strings.Join(texts, " ")
	case openapi3.SerializationPipeDelimited:
		return strings.Join(texts, "|")
	case openapi3.SerializationLabel:
		return "." + strings.Join(texts, ",")
	}
	return strings.Join(texts, ",")
}

func (all parts) inQuery(p *openapi3.Parameter) (pairs []string) {
	isForm := p.Style == "" || p.Style == openapi3.SerializationForm
	explodes := p.Explode == nil && isForm || p.Explode != nil && *p.Explode
	if !explodes && p.Style != openapi3.SerializationDeepObject {
		all = parts{{text: all.joined(p)}}
	}
	for _, each := range all {
		name := cmp.Or(each.property, p.Name)
		if p.Style == openapi3.SerializationDeepObject {
			name = p.Name + "[" + each.property + "]"
		}
		pairs = append(pairs, queryEscape(name)+"="+escapeAround(each.text, queryEscape))
	}
	return pairs
}

// security lists the schemes of one way to sign in. It is empty if none is needed.
func (op operation) security() (schemes []*openapi3.SecurityScheme) {
	ways := op.document.Security
	if op.Security != nil {
		ways = *op.Security
	}
	if len(ways) == 0 || op.document.Components == nil || slices.ContainsFunc(ways, func(way openapi3.SecurityRequirement) bool { return len(way) == 0 }) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(ways[0])) {
		if ref := op.document.Components.SecuritySchemes[name]; ref != nil && ref.Value != nil {
			schemes = append(schemes, ref.Value)
		}
	}
	return schemes
}

func (op operation) addCredentials(r *request) {
	for _, scheme := range op.security() {
		switch {
		case scheme.Type == "apiKey":
			r.add(scheme.In, scheme.Name, fromEnv(envName(scheme.Name)))
		case strings.EqualFold(scheme.Scheme, "basic"):
			r.headers["Authorization"] = "Basic " + fromEnv("BASIC_AUTH")
		case scheme.Type != "mutualTLS":
			r.headers["Authorization"] = "Bearer " + fromEnv("API_TOKEN")
		}
	}
}

// dropUnsetCredentials finds the reads that are public, although the document asks for a login on all.
func (r *request) dropUnsetCredentials() {
	isUnset := func(text string) bool {
		return slices.ContainsFunc(envReference.FindAllStringSubmatch(text, -1), func(reference []string) bool {
			return reference[1] != "" && os.Getenv(reference[1]) == ""
		})
	}
	r.query = slices.DeleteFunc(r.query, isUnset)
	maps.DeleteFunc(r.headers, func(_, text string) bool { return isUnset(text) })
}

const (
	jsonType      = "application/json"
	formType      = "application/x-www-form-urlencoded"
	multipartType = "multipart/form-data"
)

func isJSONType(mediaType string) bool { return strings.Contains(mediaType, "json") }

func (r *request) addBody(body *openapi3.RequestBody) error {
	types := slices.Sorted(maps.Keys(body.Content))
	if len(types) == 0 {
		return nil
	}
	mediaType := types[max(0, slices.IndexFunc(types, isJSONType), slices.Index(types, jsonType))]
	if !isJSONType(mediaType) && body.Content[formType] != nil {
		mediaType = formType
	}
	value, guessed := exampleOf(cmp.Or(body.Content[mediaType], &openapi3.MediaType{}))
	if guessed {
		r.guessed = append(r.guessed, "its body")
	}
	var text string
	switch {
	case mediaType == formType, mediaType == multipartType:
		var fields []field
		for _, each := range r.split(parseJSON(value)) {
			fields = append(fields, field{name: each.property, value: each.text})
		}
		r.body.setForm(mediaType, fields, r.headers)
	case isJSONType(mediaType), mediaType == "*/*":
		r.body.JSON = parseJSON(value)
		for l := range leaves(r.body.JSON) {
			l.set(r.secrets.without(l.name, l.Value))
		}
		if isJSONType(mediaType) && mediaType != jsonType {
			r.headers["Content-Type"] = Literal(mediaType)
		}
	case json.Unmarshal(value, &text) == nil:
		r.body.Body, r.headers["Content-Type"] = r.secrets.without("", text), Literal(mediaType)
	default:
		return fmt.Errorf("its body is %s, and the document has no example of that as text", printable(mediaType))
	}
	return nil
}
