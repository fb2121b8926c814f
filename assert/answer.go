package assert

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/assert/internal/facts"
	"github.com/chaos/chaos/assert/internal/format"
	"github.com/chaos/chaos/assert/internal/jsonvalue"
)

// Answer describes a response. Every field that is set must hold.
type Answer struct {
	Status      []Status          `yaml:"status" doc:"The status: 200, a class such as 2xx, a gRPC code, or a list of them."`
	Contains    []string          `yaml:"contains" doc:"Text that the body must contain."`
	NotContains []string          `yaml:"not_contains" doc:"Text that the body must not contain."`
	JSON        json.RawMessage   `yaml:"json" doc:"JSON that the body must include; further fields and items are allowed."`
	Header      map[string]string `yaml:"header" doc:"Headers that the response must carry; * in a value matches any text."`
	Selector    []string          `yaml:"selector" doc:"CSS selectors that must each match an element of the page."`
	Absent      []string          `yaml:"absent" doc:"CSS selectors that must match nothing on the page."`
}

func (a *Answer) empty() bool { return len(a.Status) == 0 && !a.asksBeyondStatus() }

func (a *Answer) asksBeyondStatus() bool {
	return len(a.Contains)+len(a.NotContains)+len(a.JSON)+len(a.Header)+len(a.Selector)+len(a.Absent) > 0
}

func (a *Answer) validate() error {
	if slices.Contains(a.Contains, "") || slices.Contains(a.NotContains, "") {
		return errors.New("every body contains the empty text; give some text to look for")
	}
	_, err := a.matcher()
	return err
}

// fit is how a response compares with an Answer. The zero value is a match.
type fit struct {
	// flaw tells what does not hold, as in `the body lacks "queued"`.
	flaw string
	// unknown means that the part of the response that would tell was not kept.
	unknown bool
}

func (f fit) ok() bool { return f == fit{} }

// matcher compares responses with an Answer, each shared response once.
type matcher struct {
	*Answer
	json             jsonvalue.Value
	present, missing []cascadia.Selector
	memo             map[*history.Response]fit
}

// matcher fails only for an Answer that was not validated.
func (a *Answer) matcher() (*matcher, error) {
	m := &matcher{Answer: a, memo: map[*history.Response]fit{}}
	var valid bool
	m.json, valid = jsonvalue.Parse(string(a.JSON))
	if !valid && len(a.JSON) > 0 {
		return nil, errors.New("json is not valid JSON")
	}
	var err, errMissing error
	m.present, err = compile(a.Selector)
	m.missing, errMissing = compile(a.Absent)
	return m, errors.Join(err, errMissing)
}

func compile(selectors []string) ([]cascadia.Selector, error) {
	var compiled []cascadia.Selector
	for _, text := range selectors {
		selector, err := cascadia.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("%q is not a CSS selector: %w", text, err)
		}
		compiled = append(compiled, selector)
	}
	return compiled, nil
}

func (m *matcher) fit(request *facts.Request) fit {
	if !request.Answered() {
		return fit{flaw: "an answer was expected"}
	}
	response := request.Response
	result, known := m.memo[response]
	if known {
		return result
	}
	// Headers and bodies may be on disk.
	whole := response
	if m.asksBeyondStatus() {
		whole = response.Whole()
	}
	for _, part := range []func(*history.Response) fit{m.fitStatus, m.fitHeader, m.fitText, m.fitJSON, m.fitPage} {
		if f := part(whole); !f.ok() {
			result = f
			if !f.unknown {
				break
			}
		}
	}
	if len(m.memo) < facts.MaxMemo {
		m.memo[response] = result
	}
	return result
}

func (m *matcher) fitStatus(r *history.Response) fit {
	var names []string
	for _, status := range m.Status {
		if status.matches(r) {
			return fit{}
		}
		names = append(names, string(status))
	}
	if names == nil {
		return fit{}
	}
	return fit{flaw: "the status should be " + strings.Join(names, " or ")}
}

func (m *matcher) fitHeader(r *history.Response) fit {
	for _, name := range slices.Sorted(maps.Keys(m.Header)) {
		values := r.Header.Values(name)
		if len(values) == 0 {
			return fit{"the header " + name + " is missing", r.HeaderLost}
		}
		if !slices.ContainsFunc(values, globFor(m.Header[name])) {
			return fit{flaw: fmt.Sprintf("the header %s has another value, %s", name, format.Quote(values[0]))}
		}
	}
	return fit{}
}

func (m *matcher) fitText(r *history.Response) fit {
	for _, text := range m.NotContains {
		if strings.Contains(r.Body, text) {
			return fit{flaw: "the body should not contain " + format.Quote(text)}
		}
	}
	for _, text := range m.Contains {
		if !strings.Contains(r.Body, text) {
			return fit{"the body should contain " + format.Quote(text), r.Partial}
		}
	}
	return fit{unknown: r.Partial && len(m.NotContains) > 0}
}

func (m *matcher) fitJSON(r *history.Response) fit {
	if len(m.JSON) == 0 {
		return fit{}
	}
	if body, valid := jsonvalue.Parse(r.Body); !valid {
		return fit{"the body should be JSON that includes " + format.Quote(string(m.JSON)), r.Partial}
	} else if !body.Includes(m.json) {
		return fit{flaw: "the body should include " + format.Quote(string(m.JSON))}
	}
	return fit{}
}

func (m *matcher) fitPage(r *history.Response) fit {
	if len(m.present)+len(m.missing) == 0 {
		return fit{}
	}
	page, err := goquery.NewDocumentFromReader(strings.NewReader(r.Body))
	if err != nil {
		return fit{flaw: "the body should be HTML"}
	}
	// What a template holds is not on the page.
	page.Find("template").Empty()
	for i, selector := range m.missing {
		if page.FindMatcher(selector).Length() > 0 {
			return fit{flaw: "the page should have no " + format.Quote(m.Absent[i])}
		}
	}
	for i, selector := range m.present {
		if page.FindMatcher(selector).Length() == 0 {
			return fit{"the page should have " + format.Quote(m.Selector[i]), r.Partial}
		}
	}
	return fit{unknown: r.Partial && len(m.missing) > 0}
}

func bodiesNotKept(n int) finding {
	return inconclusive("The part that would tell was not kept for %s: the body was too long, the run too large, or the traffic only observed. Check the status or a header instead.",
		format.Count(n, "answer"))
}
