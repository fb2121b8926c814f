package audit

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
)

// Fallback is what all answers to failed calls had, and no healthy answer. Its fields are those of fallback_renders.
type Fallback struct {
	Statuses    []int           `json:"status"`
	JSON        json.RawMessage `json:"json,omitempty"`
	Contains    string          `json:"contains,omitempty"`
	NotContains string          `json:"not_contains,omitempty"`
}

func (f *Fallback) describes(answer *history.Response) bool {
	return f != nil && slices.Contains(f.Statuses, answer.Status) && strings.Contains(answer.Body, f.Contains) &&
		(f.JSON == nil || hasField(answer.Body, string(f.JSON))) && (f.NotContains == "" || !strings.Contains(answer.Body, f.NotContains))
}

// distinguish is nil if there are no answers, or if nothing that they share tells them from the healthy ones.
func (s *subject) distinguish(answers []*history.Response) *Fallback {
	var f Fallback
	var bodies []string
	for _, answer := range slices.Compact(slices.Clone(answers)) {
		f.Statuses, bodies = append(f.Statuses, answer.Status), append(bodies, answer.Body)
	}
	if len(bodies) == 0 || len(s.bodies) == 0 {
		return nil
	}
	f.Statuses = slices.Compact(slices.Sorted(slices.Values(f.Statuses)))
	if field := onlyIn(bodies, s.bodies, s.lasting(fieldsOf, hasField, len(answers)), hasField); field != "" {
		f.JSON = json.RawMessage(field)
	} else {
		f.Contains = onlyIn(bodies, s.bodies, s.lasting(phrasesOf, strings.Contains, len(answers)), strings.Contains)
	}
	if f.JSON == nil && f.Contains == "" && len(s.bodies) == 1 { // Where healthy answers never vary, even a number tells.
		f.Contains = onlyIn(bodies, s.bodies, whole, strings.Contains)
	}
	if f.JSON == nil && f.Contains == "" {
		f.NotContains = onlyIn(s.bodies, bodies, phrasesOf, strings.Contains)
	}
	if f.JSON == nil && f.Contains+f.NotContains == "" && len(s.bodies) == 1 {
		f.NotContains = onlyIn(s.bodies, bodies, whole, strings.Contains)
	}
	usualStatus := slices.ContainsFunc(f.Statuses, func(status int) bool { return slices.Contains(s.Healthy.Statuses, status) })
	if f.JSON == nil && f.Contains+f.NotContains == "" && usualStatus {
		return nil
	}
	return &f
}

// lasting keeps only the parts with several words, if there is a single sample and each healthy answer has parts of
// its own too, such as a token.
func (s *subject) lasting(parts func(string) []string, has func(body, part string) bool, samples int) func(string) []string {
	if samples > 1 || len(s.bodies) == 1 || onlyIn(s.bodies[:1], s.bodies[1:], parts, has) == "" {
		return parts
	}
	return func(body string) []string {
		return slices.DeleteFunc(parts(body), func(part string) bool { return !twoWords.MatchString(part) })
	}
}

const shortBody = 64

func whole(body string) []string {
	if body = strings.TrimSpace(body); len(body) > shortBody || replaced.MatchString(body) {
		return nil
	}
	return []string{body}
}

// shorten gives a short body whole, and of a long one the part that tells it from the healthy ones.
func shorten(body string, difference *Fallback) string {
	body = strings.Join(strings.Fields(body), " ")
	switch {
	case len(body) <= shortBody || difference == nil:
	case difference.JSON != nil:
		return "with " + string(difference.JSON)
	case difference.Contains != "":
		return "with “" + cutMark(difference.Contains, body) + "”"
	case difference.NotContains != "":
		return "without “" + difference.NotContains + "”"
	}
	if runes := []rune(body); len(runes) > shortBody {
		return string(runes[:shortBody-1]) + "…"
	}
	return body
}

// cutMark adds an ellipsis to a phrase whose sentence goes on in the body.
func cutMark(phrase, body string) string {
	if _, rest, _ := strings.Cut(body, phrase); strings.HasPrefix(rest, " ") || strings.HasPrefix(rest, ",") {
		return phrase + "…"
	}
	return phrase
}

// onlyIn finds a part that all of these bodies have, and none of the others.
func onlyIn(these, others []string, parts func(string) []string, has func(body, part string) bool) string {
	const mostParts = 2000
	candidates := parts(these[0])
	for _, part := range candidates[:min(len(candidates), mostParts)] {
		if !slices.ContainsFunc(others, func(body string) bool { return has(body, part) }) &&
			!slices.ContainsFunc(these, func(body string) bool { return !has(body, part) }) {
			return part
		}
	}
	return ""
}

var (
	phrase = regexp.MustCompile(`\pL[\pL ,'’._-]{2,}\pL`)
	// withDigits is a word such as an id, whose letters must not be taken for a phrase.
	withDigits = regexp.MustCompile(`[\pL\d-]*\d[\pL\d-]*`)
	twoWords   = regexp.MustCompile(`\pL \pL`)
	// replaced is what the recorder has put in place of the real text.
	replaced = regexp.MustCompile(`\$\{|(?i:redacted)|request\.id`)
	// fleeting marks what may differ on another day: ids, times and counts.
	fleeting = regexp.MustCompile(`\d|` + replaced.String())
)

// phrasesOf puts those with the most words first, since they are what people read.
func phrasesOf(body string) []string {
	phrases := slices.DeleteFunc(phrase.FindAllString(withDigits.ReplaceAllString(body, "\n"), -1), fleeting.MatchString)
	for i := range phrases {
		phrases[i] = opening(phrases[i])
	}
	slices.SortStableFunc(phrases, func(a, b string) int { return strings.Count(b, " ") - strings.Count(a, " ") })
	return phrases
}

// opening cuts a long phrase after a sentence, or else after a word.
func opening(phrase string) string {
	runes := []rune(phrase)
	if len(runes) <= shortBody {
		return phrase
	}
	phrase = string(runes[:shortBody])
	for _, boundary := range []string{". ", " "} {
		if i := strings.LastIndex(phrase, boundary); i > len(phrase)/3 {
			return phrase[:i]
		}
	}
	return phrase
}

// fieldsOf lists a JSON object's lasting values, each as an object of its own: {"order": {"status": "queued"}}.
func fieldsOf(body string) []string {
	const mostBytes = 64 << 10
	var object map[string]json.RawMessage
	if len(body) > mostBytes || json.Unmarshal([]byte(body), &object) != nil {
		return nil
	}
	var fields []string
	for _, name := range slices.Sorted(maps.Keys(object)) {
		value := string(object[name])
		values := fieldsOf(value)
		if value == "true" || value == "false" || value == "[]" || value[0] == '"' && len(value) <= 80 {
			values = []string{value}
		}
		quoted, _ := json.Marshal(name) // A string always has a JSON form.
		for _, value := range values {
			fields = append(fields, "{"+string(quoted)+": "+value+"}")
		}
	}
	return slices.DeleteFunc(fields, fleeting.MatchString)
}

func hasField(body, field string) bool { return slices.Contains(fieldsOf(body), field) }
