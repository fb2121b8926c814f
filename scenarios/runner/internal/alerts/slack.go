package alerts

import (
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

// slackMessage is what an incoming webhook of Slack takes. It has only text, no labels.
type slackMessage struct {
	Text        string      `json:"text"`
	Blocks      slackBlocks `json:"blocks"`
	Attachments []struct {
		Pretext  string      `json:"pretext"`
		Author   string      `json:"author_name"`
		Title    string      `json:"title"`
		Text     string      `json:"text"`
		Fields   slackBlocks `json:"fields"`
		Blocks   slackBlocks `json:"blocks"`
		Footer   string      `json:"footer"`
		Fallback string      `json:"fallback"`
		Color    string      `json:"color"`
	} `json:"attachments"`
}

// slackBlocks stay untyped, since there are dozens of kinds, which nest, and "text" is a string in some and an object in others.
type slackBlocks []any

// shownText lists the text that a reader sees in a block, in order.
func shownText(block any) (parts []string) {
	switch block := block.(type) {
	case string:
		return []string{block}
	case []any:
		for _, element := range block {
			parts = append(parts, shownText(element)...)
		}
	case map[string]any:
		if block["type"] == "actions" {
			return nil // A button such as "Mark as resolved" says nothing about the alert.
		}
		for _, key := range []string{"title", "text", "value", "fields", "elements", "rows"} {
			parts = append(parts, shownText(block[key])...)
		}
	}
	return parts
}

// slackJSON takes the message out of a form's payload field, if it came in one.
func slackJSON(body []byte) []byte {
	if strings.HasPrefix(strings.TrimSpace(string(body)), "{") {
		return body
	}
	// Senders seldom escape the field, and a stray % or ; is no reason to lose it.
	form, _ := url.ParseQuery(string(body))
	if form.Has("payload") {
		return []byte(form.Get("payload"))
	}
	return []byte(strings.TrimPrefix(string(body), "payload="))
}

func (m *slackMessage) alerts(*record.Recorder) ([]history.Alert, error) {
	parts := append([]string{m.Text}, shownText([]any(m.Blocks))...)
	var colors []string
	for _, a := range m.Attachments {
		shown := shownText([]any{a.Pretext, a.Author, a.Title, a.Text, []any(a.Fields), []any(a.Blocks), a.Footer})
		if strings.Join(shown, "") == "" {
			shown = []string{a.Fallback}
		}
		parts, colors = append(parts, shown...), append(colors, a.Color)
	}
	lines := strings.Join(parts, "\n")
	text := strings.Join(strings.Fields(lines), " ")
	switch {
	case text != "":
		return []history.Alert{{Text: text, Title: groupTitle(lines), State: slackState(text, colors)}}, nil
	case len(m.Blocks)+len(m.Attachments) > 0:
		return nil, nil
	}
	return nil, errors.New("it has no text, attachments or blocks")
}

var (
	titleLine   = regexp.MustCompile(`\[(FIRING|RESOLVED)[^\]\n]*\].*`)
	firingTag   = regexp.MustCompile(`(?i)\[(firing|alerting)\b`)
	resolvedTag = regexp.MustCompile(`(?i)\[(resolved|ok)[\]:]`)
	// stateWord also takes in the words that turn its sense, as in "could not be resolved" and "no longer firing".
	stateWord = regexp.MustCompile(`(?i)((?:\b(?:not|cannot|never|no longer|stopped|until|once|when|if|be)|n['’]t)\s+(?:(?:be|been|yet|it|is)\s+)*)?\b(firing|resolved)\b`)
)

// groupTitle finds the line that Alertmanager's and Grafana's default templates begin with.
func groupTitle(text string) string { return strings.TrimSpace(titleLine.FindString(text)) }

// slackState goes by the surest sign that a message has. In doubt it is firing, since only a resolution can hide an alert.
func slackState(text string, colors []string) history.AlertState {
	var warm, green bool
	for _, color := range colors {
		r, g, b := rgb(color)
		warm, green = warm || r > g && r > b, green || g > r && g > b
	}
	resolved := green
	switch word := stateWord.FindStringSubmatch(text); {
	case firingTag.MatchString(text):
		resolved = false
	case resolvedTag.MatchString(text):
		resolved = true
	case warm:
		resolved = false
	case word != nil:
		resolved = strings.EqualFold(word[2], "resolved") == (word[1] == "")
	}
	if resolved {
		return history.AlertResolved
	}
	return history.AlertFiring
}

var namedColors = map[string]string{"good": "00ff00", "warning": "ffa500", "danger": "ff0000"}

// rgb is black for what is no colour.
func rgb(color string) (r, g, b byte) {
	if named, ok := namedColors[color]; ok {
		color = named
	}
	color = strings.TrimPrefix(color, "#")
	if len(color) == 3 {
		color = string([]byte{color[0], color[0], color[1], color[1], color[2], color[2]})
	}
	parts, err := hex.DecodeString(color)
	if err != nil || len(parts) != 3 {
		return 0, 0, 0
	}
	return parts[0], parts[1], parts[2]
}

func (*slackMessage) acknowledge(w http.ResponseWriter) { fmt.Fprint(w, "ok") }
