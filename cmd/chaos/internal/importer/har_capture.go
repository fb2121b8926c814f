package importer

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"gopkg.in/yaml.v3"
)

// capture is where in an answer a value stands.
type capture struct {
	JSON   string `yaml:"json,omitempty"`
	Header string `yaml:"header,omitempty"`
	Cookie string `yaml:"cookie,omitempty"`
	Input  string `yaml:"input,omitempty"`
	Regexp string `yaml:"regexp,omitempty"`
}

func (c capture) MarshalYAML() (any, error) {
	if c == (capture{JSON: c.JSON}) {
		return c.JSON, nil
	}
	type fields capture
	var n yaml.Node
	err := n.Encode(fields(c))
	n.Style = yaml.FlowStyle
	return &n, err
}

// offer is a value in an answer, which a later request may send back.
type offer struct {
	capture
	step *entry
	name string
	// created tells that a write was answered with it.
	created bool
	// variable is empty until a request uses it.
	variable string
}

// offers finds the values that the service made, which differ from one journey to the next.
type offers struct {
	// byValue has the oldest offer first.
	byValue map[string][]*offer
	// typed holds the values that the browser sent before any answer had them. An answer only echoes those.
	typed     map[string]bool
	variables names
}

func newOffers() *offers {
	return &offers{byValue: map[string][]*offer{}, typed: map[string]bool{}, variables: names{}}
}

type addOffer func(name, value string, from capture)

func (o *offers) addFrom(x *exchange, step *entry) {
	add := func(name, value string, from capture) {
		place := from.JSON + from.Header + from.Cookie + from.Input + from.Regexp
		if value != "" && !strings.Contains(place, unreachable) && Literal(place) == place {
			o.byValue[value] = append(o.byValue[value], &offer{capture: from, step: step, name: name, created: x.isWrite()})
		}
	}
	body := x.answerBody()
	if root := parseJSON([]byte(body)); root != nil {
		for l := range leaves(root) {
			add(qualifiedName(x, l), l.Value, capture{JSON: l.path})
			if x.isWrite() {
				addFromAddress(x, l.Value, capture{JSON: l.path}, add)
			}
		}
	} else if page, err := goquery.NewDocumentFromReader(strings.NewReader(body)); err == nil && x.answerType() == "text/html" {
		addFromPage(page, body, add)
	}
	for _, cookie := range x.setCookies() {
		add(cookie.Name, cookie.Value, capture{Cookie: cookie.Name})
	}
	for _, header := range x.Response.Headers {
		switch name := http.CanonicalHeaderKey(header.Name); {
		case name == "Location":
			addFromAddress(x, header.Value, capture{Header: name}, add)
		case name != "Set-Cookie" && isSecret(name):
			add(name, header.Value, capture{Header: name})
		}
	}
}

// wrappers are the keys under which APIs put the thing that a request is about.
var wrappers = []string{"$", "data", "result"}

// qualifiedName says whose a bare id is: that of the object around it, or else of the request's path.
func qualifiedName(x *exchange, l leaf) string {
	if !isID(l.name) || subjectOf(l.name) != "" {
		return l.name
	}
	keys := slices.DeleteFunc(strings.Split(l.path, "."), digit.MatchString)
	if len(keys) > 1 && !slices.Contains(wrappers, keys[len(keys)-2]) {
		return keys[len(keys)-2] + "_" + l.name
	}
	if last := path.Base(x.address.Path); isWord(last) {
		return last + "_" + l.name
	}
	return l.name
}

// addFromAddress offers the ids and tokens in an address that the answer leads to.
func addFromAddress(x *exchange, text string, from capture, add addOffer) {
	address, err := url.Parse(text)
	if err != nil || !strings.HasPrefix(address.Path, "/") {
		return
	}
	addPattern := func(name, value, pattern string) {
		if takes(pattern, text, value) {
			from.Regexp = pattern
			add(name, value, from)
		}
	}
	segments, requested := strings.Split(address.Path, "/"), strings.Split(x.address.Path, "/")
	for i, segment := range segments[1:] {
		before := segments[i]
		isEcho := len(requested) > i+1 && slices.Equal(requested[:i+2], segments[:i+2])
		if digit.MatchString(segment) && isWord(before) && !isEcho {
			addPattern(idUnder(before), segment, "/"+before+"/([^/?#]+)")
		}
	}
	for _, f := range parseQuery(address.RawQuery) {
		addPattern(f.name, f.value, "[?&]"+regexp.QuoteMeta(f.name)+"=([^&#]+)")
	}
}

// takes reports whether a capture with this pattern would take the value from the text.
func takes(pattern, text, value string) bool {
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return false
	}
	found := compiled.FindStringSubmatch(text)
	return found != nil && found[1] == value
}

// scriptSetting matches a setting in a page's script, such as csrfToken: 'abc'.
var scriptSetting = regexp.MustCompile(`([\w-]+)(["']?\s*[:=]\s*["'])([^"'\\\s]+)["']`)

func addFromPage(page *goquery.Document, source string, add addOffer) {
	seen := map[string]bool{}
	for _, input := range page.Find("input[name]").EachIter() {
		name := input.AttrOr("name", "")
		// A capture takes the first input of a name, and a page's forms may each spell one token differently.
		if strings.EqualFold(input.AttrOr("type", ""), "hidden") && (!seen[name] || isSecret(name)) {
			add(name, input.AttrOr("value", ""), capture{Input: name})
		}
		seen[name] = true
	}
	addPattern := func(name, value, pattern string) {
		if takes(pattern, source, value) {
			add(name, value, capture{Regexp: pattern})
		}
	}
	for _, meta := range page.Find("meta[name][content]").EachIter() {
		if name := meta.AttrOr("name", ""); isSecret(name) {
			addPattern(name, meta.AttrOr("content", ""), `name="`+regexp.QuoteMeta(name)+`"\s+content="([^"]+)"`)
		}
	}
	for _, setting := range scriptSetting.FindAllStringSubmatch(page.Find("script").Text(), -1) {
		if isSecret(setting[1]) {
			addPattern(setting[1], setting[3], regexp.QuoteMeta(setting[1]+setting[2])+`([^"']+)`)
		}
	}
}

const (
	// minToken is the length from which two values with a digit are not equal by chance.
	minToken = 8
	// minLoneID is the length from which a new id is known by its value, whatever it is called. Below that, a
	// fresh database has a cart 1 and a product 1.
	minLoneID = 3
)

var (
	idSuffix   = regexp.MustCompile(`(^|_)(id|ids|uuid|slug|number)$`)
	digit      = regexp.MustCompile(`\d`)
	tokenShape = regexp.MustCompile(`^[\w+=.~:-][\w+/=.~:%-]*$`)
)

func isID(name string) bool { return idSuffix.MatchString(identifier(name, "_")) }

// idUnder names the value that follows a word of a path.
func idUnder(word string) string { return word + "_id" }

// subjectOf is "cart" for cartId and carts_id alike.
func subjectOf(name string) string {
	return strings.TrimSuffix(idSuffix.ReplaceAllString(identifier(name, "_"), ""), "s")
}

// capture returns the substitution for a value that an earlier answer had, or "".
func (o *offers) capture(name, value string) string {
	offered := o.byValue[value]
	if len(value) >= minToken && (isSecret(name) && !isID(name) || tokenShape.MatchString(value) && digit.MatchString(value)) {
		if offered == nil || o.typed[value] {
			o.typed[value] = true
			return ""
		}
		return o.use(offered[0])
	}
	// A shorter value is the service's own only if it is the id of something that it has just created.
	for _, each := range offered {
		sameSubject := subjectOf(name) == subjectOf(each.name) || subjectOf(name) == ""
		if each.created && isID(each.name) && isID(name) && (sameSubject || len(value) >= minLoneID && digit.MatchString(value)) {
			return o.use(each)
		}
	}
	return ""
}

func (o *offers) use(offered *offer) string {
	if offered.variable == "" {
		offered.variable = o.variables.unique(cmp.Or(identifier(offered.name, "_"), "value"), "_")
		if offered.step.Capture == nil {
			offered.step.Capture = map[string]capture{}
		}
		offered.step.Capture[offered.variable] = offered.capture
	}
	return "${var." + offered.variable + "}"
}
