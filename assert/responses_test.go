package assert

import (
	"encoding/json"
	"net/http"
	"testing"
	"time"

	"github.com/chaos/chaos/assert/history"
)

func takes(d time.Duration, status int) func(visit) {
	return func(v visit) { v.answer(d, status, "done") }
}

func TestResponses(t *testing.T) {
	ok, fine := Answer{Status: []Status{"200"}}, takes(5*ms, 200)
	timesOut := func(v visit) { v.end(100*ms, history.TimedOut, history.Response{}) }
	for name, test := range map[string]struct {
		check  Responses
		gap    time.Duration
		target func(visit)
		want   Verdict
		says   string
	}{
		"all match":                     {Responses{Answer: ok}, pace, fine, Pass, "100 of 100"},
		"one does not":                  {Responses{Answer: ok}, pace, firstThen(1, takes(ms, 503), fine), Fail, "got 503"},
		"no settings, and a 404":        {Responses{}, pace, takes(ms, 404), Fail, "2xx"},
		"just at the success rate":      {Responses{SuccessRate: new(Share(0.95))}, pace, firstThen(5, takes(ms, 503), fine), Pass, "95 of 100"},
		"just under the success rate":   {Responses{SuccessRate: new(Share(0.95))}, pace, firstThen(6, takes(ms, 503), fine), Fail, "94%"},
		"too few for a success rate":    {Responses{SuccessRate: new(Share(0.5))}, time.Second, fine, Inconclusive, "Only 5 requests"},
		"any share, of few requests":    {Responses{SuccessRate: new(Share(0)), Max: 50 * ms}, time.Second, takes(ms, 503), Pass, "max 1ms"},
		"any share, but too slow":       {Responses{SuccessRate: new(Share(0)), Max: 50 * ms}, time.Second, timesOut, Fail, "max"},
		"one slow in a hundred":         {Responses{P99: 50 * ms}, pace, firstThen(1, takes(90*ms, 200), fine), Pass, "max 90ms"},
		"two slow in a hundred":         {Responses{P99: 50 * ms}, pace, firstThen(2, takes(90*ms, 200), fine), Fail, "p99 was 90ms"},
		"one slower than max":           {Responses{Max: 50 * ms}, pace, firstThen(1, takes(90*ms, 200), fine), Fail, "max was 90ms"},
		"too few for a percentile":      {Responses{P99: 50 * ms}, time.Second, fine, Inconclusive, "p99 needs 10"},
		"a timeout is not a fast reply": {Responses{P50: time.Second}, pace, timesOut, Fail, "no answer"},
		"nothing is ever answered":      {Responses{Answer: ok}, pace, func(visit) {}, Fail, "still waiting"},
		"one is never answered":         {Responses{Answer: ok}, pace, firstThen(1, func(visit) {}, fine), Fail, "still waiting"},
		"the last is still in flight":   {Responses{Answer: ok}, pace, firstThen(99, fine, func(visit) {}), Pass, "99 of 99"},
		"the runner sent them late": {Responses{Max: 50 * ms}, pace, func(v visit) {
			v.record().Sent += 200 * ms
			v.answer(205*ms, 200, "done")
		}, Inconclusive, "chaos itself was held up"},
	} {
		t.Run(name, func(t *testing.T) {
			emptyStory().phase("steady", 5*time.Second).every(test.gap, test.target).want(t, &test.check, test.want, test.says)
		})
	}
}

func TestResponsesWithoutSamples(t *testing.T) {
	result := emptyStory().phase("steady", time.Second).want(t, &Responses{P99: time.Second}, Inconclusive, "0 requests")
	wantFigure(t, result, "requests", 0)
}

func TestResponsesGivesOnlyTheNinesThatTheSampleSupports(t *testing.T) {
	for length, nines := range map[time.Duration]float64{299 * ms: 1, 300 * ms: 2, 3 * time.Second: 3} {
		s := emptyStory().phase("steady", length).every(ms, takes(0, 200))
		result := s.want(t, &Responses{}, Pass)
		wantFigure(t, result, "availability", 1)
		wantFigure(t, result, "nines", nines)
	}
}

func TestResponsesSkipsTheStartAndTheNextPhasesFault(t *testing.T) {
	s := newStory().phase("outage", time.Second, "error").every(pace, firstThen(4, failsFast, answersAtOnce))
	s.request(999*ms).answer(10*ms, 503, "")
	s.want(t, &Responses{}, Fail)
	s.want(t, &Responses{Requests: Requests{Window: Window{After: 200 * ms}}}, Pass, "16 of 16")
}

func TestAnswer(t *testing.T) {
	const page = `<p class="note">Sorry</p><template><b id="later"></b></template>`
	const order = `{"status":"queued","total":1.50,"items":[{"id":1},{"id":2,"gift":true}]}`
	for name, test := range map[string]struct {
		answer  Answer
		body    string
		partial bool
		want    Verdict
	}{
		"status class":              {Answer{Status: []Status{"404", "2xx"}}, "", false, Pass},
		"other status":              {Answer{Status: []Status{"201"}}, "", false, Fail},
		"header":                    {Answer{Header: map[string]string{"x-cache": "stale*"}}, "", false, Pass},
		"header with another value": {Answer{Header: map[string]string{"X-Cache": "stale"}}, "", false, Fail},
		"missing header":            {Answer{Header: map[string]string{"Warning": "*"}}, "", false, Fail},
		"text":                      {Answer{Contains: []string{"Sorry"}, NotContains: []string{"Error"}}, page, false, Pass},
		"missing text":              {Answer{Contains: []string{"Sorry", "Welcome"}}, page, false, Fail},
		"forbidden text":            {Answer{NotContains: []string{"Sorry"}}, page, true, Fail},
		"text past what was kept":   {Answer{Contains: []string{"Welcome"}}, page, true, Inconclusive},
		"no text in what was kept":  {Answer{NotContains: []string{"Error"}}, page, true, Inconclusive},
		"JSON subset":               {Answer{JSON: json.RawMessage(`{"total":1.5,"items":[{"gift":true},{}]}`)}, order, false, Pass},
		"JSON with another value":   {Answer{JSON: json.RawMessage(`{"total":"1.50"}`)}, order, false, Fail},
		"JSON item wanted twice":    {Answer{JSON: json.RawMessage(`{"items":[{"id":1},{"id":1}]}`)}, order, false, Fail},
		"empty JSON list":           {Answer{JSON: json.RawMessage(`{"items":[]}`)}, order, false, Fail},
		"not JSON":                  {Answer{JSON: json.RawMessage(`{}`)}, page, false, Fail},
		"selector":                  {Answer{Selector: []string{"p.note"}, Absent: []string{".error"}}, page, false, Pass},
		"selector in a template":    {Answer{Selector: []string{"#later"}}, page, false, Fail},
		"forbidden element":         {Answer{Absent: []string{".note"}}, page, false, Fail},
		"absent from what was kept": {Answer{Absent: []string{".error"}}, page, true, Inconclusive},
	} {
		t.Run(name, func(t *testing.T) {
			s := emptyStory().phase("steady", time.Second)
			response := s.request(0).answer(ms, 200, test.body)
			response.Partial, response.Header = test.partial, http.Header{"X-Cache": {"stale, 30s"}}
			s.want(t, &Responses{Answer: test.answer}, test.want)
		})
	}
}

func TestResponsesIncludeInFlight(t *testing.T) {
	blip := func(target func(visit)) *story {
		return newStory().phase("outage", 100*ms, "refuse").every(pace, target).phase("recovery", 3*time.Second).every(pace, answersAtOnce)
	}
	for name, test := range map[string]struct {
		target func(visit)
		want   Verdict
	}{
		"served afterwards":  {takes(200*ms, 200), Pass},
		"refused afterwards": {takes(200*ms, 502), Fail},
		"refused at once":    {takes(ms, 502), Fail},
		"never answered":     {func(visit) {}, Fail},
	} {
		t.Run(name, func(t *testing.T) {
			expected := Expectation{Phase: "outage", Check: &Responses{IncludeInFlight: true}}
			wantResult(t, Judge(&blip(test.target).History, []Expectation{expected}).Results[0], test.want, "")
		})
	}
}
