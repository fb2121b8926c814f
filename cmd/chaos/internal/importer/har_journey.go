package importer

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// journey turns exchanges into steps, one after another.
type journey struct {
	steps   []*entry
	last    *exchange
	names   names
	offers  *offers
	secrets *secrets
	// earlierCookies are the credentials that the browser had before the recording began.
	earlierCookies []*http.Cookie
	// writes counts the steps that are no reads, and hasAnswers tells whether the recording kept any body.
	writes     int
	hasAnswers bool
}

// minKnownSecret keeps a short password, which may be a word of any path, from being replaced wherever it stands.
const minKnownSecret = 8

func newJourney(all []*exchange, host string) *journey {
	j := &journey{names: names{}, offers: newOffers()}
	var known []string
	var sent []*http.Cookie
	set := map[string]bool{}
	for _, x := range all {
		for _, f := range x.sentFields() {
			known = append(known, secretsIn(f.name, f.value)...)
		}
		for _, cookie := range slices.Concat(x.sentCookies(), x.setCookies()) {
			known = append(known, secretsIn(cookie.Name, cookie.Value)...)
		}
		for _, cookie := range x.setCookies() {
			set[cookie.Name] = true
		}
		if x.address.Host == host {
			sent = append(sent, x.sentCookies()...)
		}
	}
	for _, cookie := range sent {
		if !set[cookie.Name] && isSecret(cookie.Name) {
			j.earlierCookies, set[cookie.Name] = append(j.earlierCookies, cookie), true
		}
	}
	j.secrets = newSecrets(slices.DeleteFunc(known, func(value string) bool { return len(value) < minKnownSecret }))
	return j
}

// sentFields lists what the request holds under a name, but for its cookies.
func (x *exchange) sentFields() []field {
	fields := slices.Concat(parseQuery(x.address.RawQuery), x.form())
	for _, header := range x.Request.Headers {
		if !strings.EqualFold(header.Name, "Cookie") {
			fields = append(fields, field{name: header.Name, value: header.Value})
		}
	}
	if body := parseJSON([]byte(x.Request.PostData.Text)); body != nil {
		for l := range leaves(body) {
			fields = append(fields, field{name: l.name, value: l.Value})
		}
	}
	return fields
}

func (j *journey) whyNotNext(x *exchange) string {
	switch {
	case j.last != nil && !x.isWrite() && !j.last.isWrite() && x.Request.URL == j.last.Request.URL:
		return "that repeated the read before"
	case len(j.steps) == maxSteps:
		return fmt.Sprintf("past the first %d steps", maxSteps)
	}
	return ""
}

// describe names a request in a note, without its query.
func (j *journey) describe(x *exchange) string {
	return x.Request.Method + " " + j.secrets.masker.Hide("", x.address.EscapedPath())
}

func (j *journey) add(x *exchange) {
	step := &entry{Headers: j.headers(x)}
	step.Request = x.Request.Method + " " + j.address(x.address)
	step.Name = j.names.unique(j.stepName(x), "-")
	j.addBody(step, x)
	j.offers.addFrom(x, step)
	j.steps, j.last = append(j.steps, step), x
	j.hasAnswers = j.hasAnswers || x.Response.Content.Text != ""
	if x.isWrite() {
		j.writes++
	}
}

// maxWord is longer than the words of a path, and shorter than its tokens.
const maxWord = 20

var pathWord = regexp.MustCompile(`^[A-Za-z_-]+$`)

func isWord(segment string) bool { return len(segment) <= maxWord && pathWord.MatchString(segment) }

// stepName is the method and the last word of the path, as in post-login.
func (j *journey) stepName(x *exchange) string {
	word := "home"
	for segment := range strings.SplitSeq(x.address.Path, "/") {
		if isWord(segment) && j.secrets.masker.Hide("", segment) == segment {
			word = segment
		}
	}
	return identifier(x.Request.Method+" "+word, "-")
}

// text is the scenario's text for a recorded value.
func (j *journey) text(name, value string) string {
	if isIdempotencyKey(name) {
		return requestID
	}
	if captured := j.offers.capture(name, value); captured != "" {
		return captured
	}
	if link := plainLink.FindStringSubmatch(value); link != nil && !isSecret(name) {
		return j.path(link[1]) + link[2]
	}
	return j.secrets.without(name, value)
}

// plainLink matches a value such as the page to go to next: a path and a fragment.
var plainLink = regexp.MustCompile(`^(/[\w./-]*)(#[\w-]*)?$`)

// path takes an escaped path, and changes only the segments that hold an id or a secret.
func (j *journey) path(recorded string) string {
	segments := strings.Split(recorded, "/")
	before := ""
	for i, segment := range segments {
		value := unescaped(segment, url.PathUnescape)
		// The word before is no name for secrets: in /auth/login, login is none.
		text := cmp.Or(j.offers.capture(idUnder(before), value), j.secrets.without("", value))
		if text != Literal(value) {
			segments[i] = escapeAround(text, url.PathEscape)
		}
		before = value
	}
	return strings.Join(segments, "/")
}

func (j *journey) address(recorded *url.URL) string {
	address := j.path(cmp.Or(recorded.EscapedPath(), "/"))
	if recorded.RawQuery == "" {
		return address
	}
	var query []string
	for pair := range strings.SplitSeq(recorded.RawQuery, "&") {
		name, escaped, hasValue := strings.Cut(pair, "=")
		value := unescaped(escaped, url.QueryUnescape)
		text := j.text(unescaped(name, url.QueryUnescape), value)
		switch {
		case !hasValue:
			pair = j.secrets.without("", pair)
		case text == Literal(value):
			pair = Literal(pair)
		default:
			pair = Literal(name) + "=" + escapeAround(text, queryEscape)
		}
		query = append(query, pair)
	}
	return address + "?" + strings.Join(query, "&")
}

// notCarried matches the headers that tell of the browser, its cache or one connection, and those that the run sets.
var notCarried = regexp.MustCompile(`(?i)^(:.*|sec-.*|if-.*|proxy-.*|x-b3-.*|x-datadog-.*|accept-encoding|accept-language|baggage|` +
	`cache-control|connection|content-length|content-type|cookie|dnt|host|keep-alive|origin|pragma|priority|purpose|referer|` +
	`sentry-trace|te|traceparent|tracestate|transfer-encoding|upgrade-insecure-requests|user-agent|x-request-id)$`)

func (j *journey) headers(x *exchange) map[string]string {
	headers := map[string]string{}
	for _, header := range x.Request.Headers {
		name, value := http.CanonicalHeaderKey(header.Name), header.Value
		scheme, credentials, hasScheme := strings.Cut(value, " ")
		switch {
		case notCarried.MatchString(name), !httpguts.ValidHeaderFieldName(name), name == "Accept" && value == "*/*":
		case name == "Accept" && strings.HasPrefix(value, "text/html,"):
			headers[name] = "text/html"
		case name == "Authorization" && hasScheme:
			headers[name] = Literal(scheme) + " " + j.text(name, credentials)
		default:
			headers[name] = j.text(name, value)
		}
	}
	return headers
}

func (j *journey) addBody(step *entry, x *exchange) {
	mediaType, _ := x.sentType()
	text := x.Request.PostData.Text
	if fields := x.form(); fields != nil {
		for i, f := range fields {
			fields[i].value = j.text(f.name, f.value)
		}
		if mediaType != multipartType {
			mediaType = formType
		}
		step.setForm(mediaType, fields, step.Headers)
		return
	}
	if body := parseJSON([]byte(text)); body != nil && len(body.Content) > 0 {
		for l := range leaves(body) {
			l.set(j.text(l.name, l.Value))
		}
		step.JSON = body
	} else {
		step.Body = j.secrets.without("", text)
	}
	if text != "" && mediaType != "" && (step.JSON == nil || mediaType != jsonType) {
		step.Headers["Content-Type"] = Literal(mediaType)
	}
}

// sharedHeaders moves the headers that all steps have to the journey.
func (j *journey) sharedHeaders() map[string]string {
	shared := maps.Clone(j.steps[0].Headers)
	for _, step := range j.steps {
		maps.DeleteFunc(shared, func(name, value string) bool { return step.Headers[name] != value })
	}
	for _, step := range j.steps {
		maps.DeleteFunc(step.Headers, func(name, _ string) bool { return shared[name] != "" })
	}
	var cookies []string
	for _, cookie := range j.earlierCookies {
		cookies = append(cookies, Literal(cookie.Name)+"="+fromEnv(j.secrets.variable(cookie.Name, cookie.Value)))
	}
	if cookies != nil {
		shared["Cookie"] = strings.Join(cookies, "; ")
	}
	return shared
}

func (j *journey) notes() (notes []string) {
	if j.earlierCookies != nil {
		notes = append(notes, "The browser was logged in before the recording began. Record the login too, and each journey gets a session of its own.")
	}
	if !j.hasAnswers {
		notes = append(notes, "The recording has no bodies of answers, so ids and tokens in them could not be followed. Save it with content.")
	}
	if j.writes > 0 {
		notes = append(notes, fmt.Sprintf("Each journey repeats the recording's writes (%d). Put ${request.id} into values that must be unique.", j.writes))
	}
	return append(notes, "Secrets are known by their names and shapes, so read the file for others before you commit it.")
}
