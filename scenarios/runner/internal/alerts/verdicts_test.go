package alerts

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/redact"
)

type delivery struct{ path, body string }

// deliver returns a history whose one phase holds the deliveries, and the answer to the last.
func deliver(deliveries ...delivery) (h *history.History, answer *httptest.ResponseRecorder) {
	recorder := record.New(redact.New(), nil)
	routes := (&Receiver{log: newSourceLog(recorder, receiverName)}).routes()
	for _, d := range deliveries {
		answer = httptest.NewRecorder()
		routes.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, d.path, strings.NewReader(d.body)))
	}
	h = recorder.Stop()
	h.Stalls, h.Ending, h.End = nil, history.Completed, time.Hour
	h.Phases = []history.Phase{{Name: "outage", Span: history.Span{Start: 1, End: h.End}}}
	return h, answer
}

func slack(text string) delivery { return delivery{"/slack/ops", fmt.Sprintf(`{"text":%q}`, text)} }

func hook(receiver, status, region, more string) delivery {
	return delivery{"/webhook/" + receiver, fmt.Sprintf(`{"alerts":[{"status":%q,"labels":{"alertname":"Down","region":%q}}]%s}`, status, region, more)}
}

func page(action, key, payload string) delivery {
	return delivery{"/pagerduty/ops", fmt.Sprintf(`{"routing_key":"r","event_action":%q,"dedup_key":%q,"payload":{%s}}`, action, key, payload)}
}

const validPage = `"summary":"Down","source":"shop","severity":"critical"`

func TestVerdictsOnDeliveries(t *testing.T) {
	down := assert.Alerts{Name: "Down"}
	fires, resolves, silent := &assert.AlertFires{Alerts: down}, &assert.AlertResolves{Alerts: down}, &assert.AlertSilent{Alerts: down}
	inEU := &assert.AlertResolves{Alerts: assert.Alerts{Name: "Down", Labels: map[string]string{"region": "eu"}}}
	otherSilent := &assert.AlertSilent{Alerts: assert.Alerts{Name: "Other"}}
	const truncated = `,"truncatedAlerts":1`
	type all = []delivery
	for name, c := range map[string]struct {
		deliveries all
		check      assert.Check
		want       assert.Verdict
		says       string
	}{
		"a valid page":           {all{page("trigger", "a", validPage)}, fires, assert.Pass, ""},
		"an unknown severity":    {all{page("trigger", "a", `"summary":"Down","source":"shop","severity":"page"`)}, fires, assert.Fail, "'payload.severity' is 'page'"},
		"no source":              {all{page("trigger", "a", `"summary":"Down","severity":"error"`)}, fires, assert.Fail, "'payload.source' is missing"},
		"a refused page is loud": {all{slack("Other"), page("trigger", "a", `"summary":"Down"`)}, silent, assert.Inconclusive, "refused"},
		"a page resolves":        {all{page("trigger", "a", validPage), page("resolve", "a", "")}, resolves, assert.Pass, ""},
		"under another key":      {all{page("trigger", "a", validPage), page("resolve", "b", validPage)}, resolves, assert.Fail, "still firing"},
		"one page of two":        {all{page("trigger", "a", validPage), page("trigger", "b", validPage), page("resolve", "a", "")}, resolves, assert.Fail, "still firing"},

		"one group of two":        {all{slack("[FIRING:1] Down eu"), slack("[FIRING:1] Down us"), slack("[RESOLVED] Down eu")}, resolves, assert.Fail, "Down us"},
		"the one that is asked":   {all{slack("[FIRING:1] Down eu"), slack("[FIRING:1] Down us"), slack("[RESOLVED] Down eu")}, inEU, assert.Pass, ""},
		"both groups":             {all{slack("[FIRING:1] Down eu"), slack("[FIRING:1] Down us"), slack("[RESOLVED] Down eu"), slack("[RESOLVED] Down us")}, resolves, assert.Pass, ""},
		"one route of two":        {all{slack("[FIRING:1] Down (eu page)"), slack("[FIRING:1] Down (us page)"), slack("[RESOLVED] Down (eu page)")}, resolves, assert.Inconclusive, "does not tell"},
		"part of a group":         {all{slack("[FIRING:2] Down (page)"), slack("[RESOLVED] Down (eu page)")}, resolves, assert.Inconclusive, "does not tell"},
		"a group grows and ends":  {all{slack("[FIRING:1] Down (eu page)"), slack("[FIRING:2] Down (page)"), slack("[FIRING:1] Down (page)"), slack("[RESOLVED] Down (us page)")}, resolves, assert.Pass, ""},
		"its name leaves a title": {all{slack("[FIRING:1] (Down page)"), slack("[FIRING:2] (page)"), slack("[RESOLVED] (page)")}, resolves, assert.Pass, ""},
		"free text":               {all{slack("Down: 52% errors"), slack("Down is resolved")}, resolves, assert.Pass, ""},
		"free text, one of two":   {all{slack("Down in eu"), slack("Down in us"), slack("Resolved: Down in eu"), slack("Resolved: Down in eu")}, resolves, assert.Inconclusive, "Down in us"},
		"free text, both":         {all{slack("Down in eu"), slack("Down in us"), slack("Resolved: Down in us"), slack("Resolved: Down in eu")}, resolves, assert.Pass, ""},
		"one receiver of two":     {all{hook("a", "firing", "eu", ""), slack("[FIRING:1] Down us"), hook("a", "resolved", "eu", "")}, resolves, assert.Fail, "Down us"},
		"only one is told":        {all{hook("a", "firing", "eu", ""), hook("b", "firing", "eu", ""), slack("[FIRING:1] Down (eu)"), hook("a", "resolved", "eu", "")}, resolves, assert.Pass, ""},
		"the rest are left out":   {all{hook("a", "firing", "eu", truncated), hook("a", "resolved", "eu", truncated)}, resolves, assert.Inconclusive, "max_alerts"},

		"a title without names":    {all{slack("[FIRING:2] (page)")}, silent, assert.Inconclusive, "several alerts"},
		"nor does it fail to fire": {all{slack("[FIRING:2] (page)")}, fires, assert.Inconclusive, "several alerts"},
		"one leaves as one joins":  {all{slack("[FIRING:1] (Other page)"), slack("[FIRING:1] (page)")}, silent, assert.Inconclusive, "several alerts"},
		"a title of another":       {all{slack("[FIRING:1] Other (page)")}, silent, assert.Pass, ""},
		"a group of another":       {all{hook("a", "firing", "eu", ""), slack("[FIRING:2] Down (page)")}, otherSilent, assert.Pass, ""},
		"red, with the word":       {all{{"/slack/ops", `{"attachments":[{"color":"danger","text":"Down: resolved to no address"}]}`}}, silent, assert.Fail, ""},
		"truncated":                {all{hook("a", "firing", "eu", truncated)}, otherSilent, assert.Inconclusive, "max_alerts"},
		"truncated, of one name":   {all{hook("a", "firing", "eu", truncated+`,"groupLabels":{"alertname":"Down"}`)}, otherSilent, assert.Pass, ""},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := deliver(c.deliveries...)
			got := assert.Judge(h, []assert.Expectation{{Phase: "outage", Check: c.check}}).Results[0]
			if got.Verdict != c.want || !strings.Contains(got.Message, c.says) {
				t.Errorf("want %s with %q, got %s: %s", c.want, c.says, got.Verdict, got.Message)
			}
		})
	}
}

func TestPagerDutyRefusesAsTheRealOneDoes(t *testing.T) {
	for _, d := range []delivery{
		page("trigger", "a", `"summary":"Down","source":"shop","severity":"page"`),
		page("trigger", "a", `"summary":" ","source":"shop","severity":"info"`),
		page("resolve", "", ""),
		page("fire", "a", validPage),
		{"/pagerduty/ops", `{"event_action":"trigger","payload":{` + validPage + `}}`},
	} {
		h, answer := deliver(d)
		if answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), `"invalid event"`) || len(h.Alerts) > 0 {
			t.Errorf("%s was answered %d %s, and recorded as %v", d.body, answer.Code, answer.Body, h.Alerts)
		}
	}
}

func TestSlackMessages(t *testing.T) {
	for body, want := range map[string]string{
		"payload=" + url.QueryEscape(`{"text":"Down & out"}`):                                             "firing: Down & out",
		`payload={"text":"Down 50%"}`:                                                                     "firing: Down 50%",
		`{"attachments":[{"fields":[{"title":"Alert","value":"Down","short":true},{"value":3}]}]}`:        "firing: Alert Down",
		`{"attachments":[{"pretext":"Down"}]}`:                                                            "firing: Down",
		`{"attachments":[{"fallback":"Down"}]}`:                                                           "firing: Down",
		`{"attachments":[{"blocks":[{"type":"section","text":{"type":"mrkdwn","text":"Down"}}]}]}`:        "firing: Down",
		`{"blocks":[{"type":"markdown","text":"**Down**"}]}`:                                              "firing: **Down**",
		`{"blocks":[{"type":"section","fields":[{"type":"mrkdwn","text":"Down"}]}]}`:                      "firing: Down",
		`{"blocks":[{"type":"rich_text","elements":[{"elements":[{"type":"text","text":"Down"}]}]}]}`:     "firing: Down",
		`{"text":"Down","blocks":[{"type":"actions","elements":[{"text":{"text":"Mark as resolved"}}]}]}`: "firing: Down",
		`{"attachments":[{"title":"Down","color":"#36a64f"}]}`:                                            "resolved: Down",
		`{"attachments":[{"title":"Down resolved","color":"#D63232"}]}`:                                   "firing: Down resolved",
		`{"attachments":[{"title":"[RESOLVED] Down","color":"danger"}]}`:                                  "resolved: [RESOLVED] Down",
		`{"attachments":[{"title":"Down","color":"good"},{"title":"Slow","color":"warning"}]}`:            "firing: Down Slow",
		`{"text":"Down: the host couldn't be resolved"}`:                                                  "firing: Down: the host couldn't be resolved",
		`{"text":"Down is no longer firing"}`:                                                             "resolved: Down is no longer firing",
	} {
		h, answer := deliver(delivery{"/slack/ops", body})
		if answer.Body.String() != "ok" || len(h.Alerts) != 1 || string(h.Alerts[0].State)+": "+h.Alerts[0].Text != want {
			t.Errorf("%s was answered %q and recorded as %+v, want %q", body, answer.Body, h.Alerts, want)
		}
	}
}
