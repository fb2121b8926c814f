package assert

import (
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func TestAlertFires(t *testing.T) {
	// The outage runs from 1s to 4s.
	page := history.Alert{
		At: 2 * time.Second, Name: "DBDown", Labels: map[string]string{"severity": "page"},
		Receiver: "oncall", Stage: history.Delivered, State: history.AlertFiring, Source: "webhook",
	}
	type alert = history.Alert
	listed := func(a *alert) { a.Stage, a.Source = history.Routed, "alertmanager" }
	slack := func(text string) func(*alert) {
		return func(a *alert) { a.Name, a.Labels, a.Text, a.Source = "", nil, text, "slack" }
	}
	for name, test := range map[string]struct {
		change func(*alert)
		stage  Stage
		want   Verdict
		says   string
	}{
		"delivered in time":            {func(*alert) {}, "", Pass, `delivered to "oncall" after 999ms`},
		"delivered late":               {func(a *alert) { a.At = 3500 * ms }, "", Fail, "should have within 2s"},
		"delivered to another team":    {func(a *alert) { a.Receiver = "search" }, "", Fail, `went to "search"`},
		"another alert":                {func(a *alert) { a.Name = "DiskFull" }, "", Fail, `Only "DiskFull" fired`},
		"another label":                {func(a *alert) { a.Labels = map[string]string{"severity": "info"} }, "", Fail, "info"},
		"only a resolution":            {func(a *alert) { a.State = history.AlertResolved }, "", Fail, "No alert came"},
		"firing in the baseline":       {func(a *alert) { a.At = 500 * ms }, "", Inconclusive, "already firing"},
		"firing since before the run":  {func(a *alert) { a.Since = -time.Hour }, "", Inconclusive, "already firing"},
		"routed, which is no delivery": {listed, "", Fail, "nothing was delivered"},
		"routed, as asked":             {listed, "routed", Pass, "was routed"},
		"silenced":                     {func(a *alert) { listed(a); a.State = history.AlertSuppressed }, "routed", Fail, "silenced"},
		"pending":                      {func(a *alert) { a.Stage, a.State = history.Evaluated, history.AlertPending }, "", Fail, "only pending"},
		"named in a Slack message":     {slack("[FIRING:1] DBDown (page)"), "", Pass, "delivered"},
		"a longer name in Slack":       {slack("[FIRING:1] DBDownstream (page)"), "", Fail, "Check the name"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().phase("outage", 3*time.Second, "error").every(pace, failsFast)
			s.Alerts, s.AlertSources = []alert{page}, []history.AlertSource{{Name: "alertmanager", Answered: []history.Span{{End: s.End}}}}
			test.change(&s.Alerts[0])
			filter := Alerts{Name: "DBDown", Labels: page.Labels, Receiver: "oncall", Stage: test.stage}
			s.want(t, &AlertFires{Alerts: filter, Within: 2 * time.Second}, test.want, test.says)
		})
	}
}

func TestAlertFiresNeedsItsSource(t *testing.T) {
	broken := []history.SourceError{{At: 2 * time.Second, Error: "401 Unauthorized"}}
	for name, test := range map[string]struct {
		sources []history.AlertSource
		stage   Stage
		says    string
	}{
		"the API refused":           {[]history.AlertSource{{Name: "alertmanager", Errors: broken}}, "routed", "401"},
		"the API stopped answering": {[]history.AlertSource{{Name: "prometheus", Answered: []history.Span{{End: 2 * time.Second}}}}, "", "did not answer"},
		"no API was given":          {nil, "routed", "Give its URL"},
		"an unreadable delivery":    {[]history.AlertSource{{Name: "receiver", Errors: broken}}, "", "could not read"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory().phase("outage", 3*time.Second, "error").every(pace, failsFast)
			s.AlertSources = test.sources
			s.want(t, &AlertFires{Alerts: Alerts{Name: "DBDown", Stage: test.stage}}, Inconclusive, test.says)
		})
	}
}

func TestAlertFiresDoesNotTakeAnEarlierPhasesAlert(t *testing.T) {
	for effect, verdict := range map[string]Verdict{"error": Pass, "drop": Inconclusive} {
		s := newStory().phase("first", time.Second, "error").every(pace, failsFast)
		s.Alerts = []history.Alert{{At: s.at(500 * ms), Name: "DBDown", Stage: history.Delivered, State: history.AlertFiring}}
		s.phase("second", time.Second, effect).every(pace, failsFast)
		s.want(t, &AlertFires{Alerts: Alerts{Name: "DBDown"}}, verdict, "still firing")
	}
}
