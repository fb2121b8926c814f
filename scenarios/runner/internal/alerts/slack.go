package alerts

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
)

// slackMessage is what an incoming webhook of Slack takes. It has only text, no labels.
type slackMessage struct {
	Text        string `json:"text"`
	Attachments []struct {
		Title string `json:"title"`
		Text  string `json:"text"`
		Color string `json:"color"`
	} `json:"attachments"`
	Blocks []struct {
		Text struct {
			Text string `json:"text"`
		} `json:"text"`
	} `json:"blocks"`
}

// stateWord finds the first word that tells the state; Alertmanager's and Grafana's titles begin with it.
var stateWord = regexp.MustCompile(`(?i)\b(firing|resolved)\b`)

func (m *slackMessage) alerts(*record.Recorder) ([]history.Alert, error) {
	parts := []string{m.Text}
	green := false
	for _, attachment := range m.Attachments {
		parts = append(parts, attachment.Title, attachment.Text)
		green = green || attachment.Color == "good"
	}
	for _, block := range m.Blocks {
		parts = append(parts, block.Text.Text)
	}
	alert := history.Alert{Text: strings.Join(strings.Fields(strings.Join(parts, " ")), " "), State: history.AlertFiring}
	if alert.Text == "" {
		return nil, errors.New("it has no text, attachments or blocks")
	}
	if word := stateWord.FindString(alert.Text); strings.EqualFold(word, "resolved") || word == "" && green {
		alert.State = history.AlertResolved
	}
	return []history.Alert{alert}, nil
}

func (*slackMessage) acknowledge(w http.ResponseWriter) { fmt.Fprint(w, "ok") }
