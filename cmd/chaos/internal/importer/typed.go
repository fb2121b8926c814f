package importer

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/chaos/chaos/scenarios"
)

// Typed turns what was typed on the command line into a scenario's texts, with variables in place of its secrets.
type Typed struct{ secrets *secrets }

// NewTyped takes the environment as NAME=value. A secret that came from one of its variables gets that one again.
func NewTyped(environment []string) Typed {
	s := newSecrets(nil)
	for _, variable := range environment {
		name, value, _ := strings.Cut(variable, "=")
		s.taken[name] = true
		if isSecret(name) && name != "PWD" && name != "OLDPWD" {
			s.variables[value] = name
		}
	}
	return Typed{s}
}

// Values gives the value of each variable that the texts so far may use.
func (t Typed) Values() map[string]string {
	values := map[string]string{}
	for value, name := range t.secrets.variables {
		values[name] = value
	}
	return values
}

// Arguments gives the words of a command.
func (t Typed) Arguments(words []string) []string {
	texts := make([]string, len(words))
	flag := ""
	for i, word := range words {
		if isSecret(strings.TrimLeft(flag, "-")) {
			texts[i] = t.secrets.without(strings.TrimLeft(flag, "-"), word)
		} else {
			// Some flags tell where in their value a secret is, as in -u bob:secret.
			texts[i] = strings.TrimPrefix(t.secrets.without("", flag+" "+word), flag+" ")
		}
		flag = loneFlag.FindString(word)
	}
	return texts
}

var (
	loneFlag = regexp.MustCompile(`^--?[\w-]+$`)
	// withBody is a request and its JSON body.
	withBody = regexp.MustCompile(`(?s)^(.*?)\s+([{\[].*)$`)
)

// Requests makes a traffic of each request, such as `POST /orders {"sku": 7}`. All get the headers, each "Name: value".
func (t Typed) Requests(requests, headers []string) (*Traffic, error) {
	entries, taken := map[string]*entry{}, names{}
	for _, text := range requests {
		e := &entry{Rate: rateFor(len(requests), totalRate/2), Timeout: timeout, Headers: map[string]string{}}
		if parts := withBody.FindStringSubmatch(text); parts != nil {
			if !json.Valid([]byte(parts[2])) {
				return nil, fmt.Errorf("--request %q: the body after it is not valid JSON", t.secrets.masker.Hide("", parts[1]))
			}
			text, e.Body, e.Headers["Content-Type"] = parts[1], t.text("", parts[2]), "application/json"
		}
		var request scenarios.Request
		if request.UnmarshalText([]byte(text)) != nil || !strings.HasPrefix(request.URL, "/") {
			return nil, fmt.Errorf("--request %q: give a method and a path, as in \"POST /checkout\"", t.secrets.masker.Hide("", text))
		}
		e.Request = t.text("", request.String())
		for _, header := range headers {
			name, value, found := strings.Cut(header, ":")
			if !found {
				return nil, fmt.Errorf("--header takes a name and a value, as in %q", "Authorization: Bearer TOKEN")
			}
			name = http.CanonicalHeaderKey(strings.TrimSpace(name))
			e.Headers[name] = t.text(name, strings.TrimSpace(value))
		}
		path, _, _ := strings.Cut(request.URL, "?")
		entries[taken.unique(identifier(request.Method+" "+path, "-"), "-")] = e
	}
	return newTraffic(entries, nil)
}

// text leaves ${request.id} to the run. The shell has already filled in any other substitution that was meant.
func (t Typed) text(name, value string) string {
	const id = "${request.id}"
	return strings.ReplaceAll(t.secrets.without(name, value), Literal(id), id)
}
