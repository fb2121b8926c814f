package importer

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"gopkg.in/yaml.v3"
)

// capture is where in an answer a value stands, by the scenario's key for that kind of place.
type capture struct{ kind, place string }

func (c capture) MarshalYAML() (any, error) {
	place := &yaml.Node{Kind: yaml.ScalarNode, Tag: stringTag, Value: literal(c.place)}
	if c.kind == "json" {
		return place, nil
	}
	return &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: c.kind}, place}}, nil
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

func (o *offers) addFrom(x *exchange, step *entry) {
	add := func(name, value string, from capture) {
		isAddress := strings.HasPrefix(value, "/") || strings.HasPrefix(value, x.address.Scheme+"://"+x.address.Host+"/")
		if address, err := url.Parse(value); isAddress && err == nil {
			value = address.RequestURI()
		}
		if value != "" && !strings.Contains(from.place, unreachable) {
			o.byValue[value] = append(o.byValue[value], &offer{capture: from, step: step, name: name, created: x.isWrite()})
		}
	}
	body := x.answerBody()
	if root := parseJSON([]byte(body)); root != nil {
		for l := range leaves(root) {
			add(resourceName(x, l.name), l.Value, capture{"json", l.path})
		}
	} else if page, err := goquery.NewDocumentFromReader(strings.NewReader(body)); err == nil && x.answerType() == "text/html" {
		addFromPage(page, body, add)
	}
	for _, cookie := range x.setCookies() {
		add(cookie.Name, cookie.Value, capture{"cookie", cookie.Name})
	}
	for _, header := range x.Response.Headers {
		if name := strings.ToLower(header.Name); name == "location" || name != "set-cookie" && isSecret(name) {
			add(name, header.Value, capture{"header", header.Name})
		}
	}
}

// resourceName tells the ids of a journey apart: that in the answer to POST /carts is carts_id.
func resourceName(x *exchange, name string) string {
	if resource := x.address.Path[strings.LastIndex(x.address.Path, "/")+1:]; name == "id" && pathWord.MatchString(resource) && len(resource) <= maxWord {
		return resource + "_id"
	}
	return name
}

// scriptSetting matches a setting in a page's script, such as csrfToken: 'abc'.
var scriptSetting = regexp.MustCompile(`([\w-]+)(["']?\s*[:=]\s*["'])([^"'\\\s]+)["']`)

func addFromPage(page *goquery.Document, source string, add func(name, value string, from capture)) {
	seen := map[string]bool{}
	for _, input := range page.Find("input[name]").EachIter() {
		name := input.AttrOr("name", "")
		// A capture takes the first input of a name, and a page's forms may each spell one token differently.
		if strings.EqualFold(input.AttrOr("type", ""), "hidden") && (!seen[name] || isSecret(name)) {
			add(name, input.AttrOr("value", ""), capture{"input", name})
		}
		seen[name] = true
	}
	addPattern := func(name, value, pattern string) {
		if found := regexp.MustCompile(pattern).FindStringSubmatch(source); found != nil && found[1] == value {
			add(name, value, capture{"regexp", pattern})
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

// pathSegment stands for the name of a value that is a part of a path.
const pathSegment = ""

// minToken is the length from which two values with a digit are not equal by chance.
const minToken = 8

var (
	idName  = regexp.MustCompile(`(^|_)(id|ids|uuid|slug|number)$`)
	digit   = regexp.MustCompile(`\d`)
	isToken = regexp.MustCompile(`^[\w+/=.~:%-]+$`)
)

// capture returns the substitution for a value that an earlier answer had, or "".
func (o *offers) capture(name, value string) string {
	isID := func(name string) bool { return idName.MatchString(identifier(name, "_")) }
	distinctive := len(value) >= minToken && (isSecret(name) || isToken.MatchString(value) && digit.MatchString(value))
	candidates := slices.DeleteFunc(slices.Clone(o.byValue[value]), func(offered *offer) bool {
		if distinctive {
			return o.typed[value]
		}
		// A short id is the service's own only if it has just created it.
		return !offered.created || !isID(offered.name) || name != pathSegment && !isID(name)
	})
	if len(candidates) == 0 {
		o.typed[value] = true
		return ""
	}
	if distinctive {
		return o.use(candidates[0])
	}
	return o.use(candidates[len(candidates)-1])
}

// captureAddress returns the substitution for the address of something that a write created, or "".
func (o *offers) captureAddress(address string) string {
	for _, offered := range o.byValue[address] {
		if offered.created && digit.MatchString(address) && !o.typed[address] {
			return o.use(offered)
		}
	}
	o.typed[address] = true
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
