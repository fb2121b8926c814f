package infer

import (
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/cmd/chaos/internal/audit"
)

func TestLostReplies(t *testing.T) {
	for name, c := range map[string]struct {
		method                        string
		keys                          [2]uint64
		reused                        bool
		attempts, replays, duplicates int
	}{
		"a retried write":         {method: http.MethodPost, attempts: 2, duplicates: 1},
		"under one key":           {method: http.MethodPost, keys: [2]uint64{7, 7}, attempts: 2},
		"under a fresh key":       {method: http.MethodPost, keys: [2]uint64{7, 9}, attempts: 2, duplicates: 1},
		"a read":                  {method: http.MethodGet, attempts: 2},
		"a replay is a write too": {method: http.MethodPost, reused: true, attempts: 1, replays: 1, duplicates: 1},
	} {
		s := newStory(c.method)
		s.phase("lost", 3000)
		for i, key := range c.keys {
			call := s.call(3001+3*i, 3002+3*i, history.CallDropped)
			call.Forwarded, call.IdempotencyKey, call.Reused = true, key, c.reused && i == 0
		}
		s.request(3000, 3010, 502, "failed")
		got := s.subject().Reaction(&s.History, "lost", audit.LostReply)
		if got.Attempts != c.attempts || got.Replays != c.replays || got.Duplicates != c.duplicates || !got.Fatal() {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestCallsThatNameTheirRequestAreTiedToIt(t *testing.T) {
	s := newStory(http.MethodGet)
	s.phase("errors", 3000)
	s.failing(3000, 1, 50)
	for i := range s.Calls {
		s.Calls[i].Requests = []int{min(i+1, len(s.Requests))}
	}
	s.goodCall(500) // Somebody else's calls come all the time.
	s.call(3020, 3021, history.CallAnswered)
	subject := s.subject()
	if got := subject.Reaction(&s.History, "errors", audit.Unavailable); subject.Crowded || got.Attempts != 2 {
		t.Errorf("crowded %v, %d attempts; want 2", subject.Crowded, got.Attempts)
	}
}

func TestOtherPeoplesCallsAreNotCounted(t *testing.T) {
	s := newStory(http.MethodGet)
	s.goodCall(500)
	s.phase("errors", 3000)
	s.failing(3000, 1, 50)
	subject := s.subject()
	if got := subject.Reaction(&s.History, "errors", audit.Unavailable); !subject.Crowded || got.Attempts != 0 || got.Requests != 1 {
		t.Errorf("crowded %v, got %+v", subject.Crowded, got)
	}
}

func TestReactionNamesTheStandby(t *testing.T) {
	s := newStory(http.MethodGet)
	s.phase("errors", 3000)
	s.call(3001, 3002, history.CallAnswered)
	s.goodCall(3003).Head = &history.Head{Proxy: "standby"}
	s.request(3000, 3006, 200, `{"status":"paid"}`)
	if got := s.subject().Reaction(&s.History, "errors", audit.Unavailable); got.Changed || !reflect.DeepEqual(got.TurnsTo, []string{"standby"}) {
		t.Errorf("got %+v", got)
	}
}

func TestFallback(t *testing.T) {
	ok := []int{200}
	for name, c := range map[string]struct {
		healthy string
		status  int
		bodies  []string
		want    *audit.Fallback
	}{
		"what all of them have": {`{"a":"x"}`, 200, []string{`{"by":"open","s":"queued"}`, `{"by":"error","s":"queued"}`},
			&audit.Fallback{Statuses: ok, JSON: []byte(`{"s": "queued"}`)}},
		"not a date": {`{"a":{"stale":false}}`, 200, []string{`{"a":{"on":"2031-01-01","stale":true}}`},
			&audit.Fallback{Statuses: ok, JSON: []byte(`{"a": {"stale": true}}`)}},
		"a sentence": {`<p>Paid</p>`, 200, []string{`<p id=late>We will charge you later</p>`}, &audit.Fallback{Statuses: ok, Contains: "We will charge you later"}},
		"a long text": {`<p>Paid</p>`, 200, []string{`<p>We could not confirm your payment. Reload this page to try it all again.</p>`},
			&audit.Fallback{Statuses: ok, Contains: "We could not confirm your payment"}},
		"something left out": {`<h1>Shop</h1><p>You may like</p>`, 200, []string{`<h1>Shop</h1>`}, &audit.Fallback{Statuses: ok, NotContains: "You may like"}},
		"a status":           {`done`, 202, []string{`done`}, &audit.Fallback{Statuses: []int{202}}},
		"only an id":         {`{"id":"a1f3bcde#"}`, 200, []string{`{"id":"9cdefa20"}`}, nil},
		"only a token":       {`{"csrf":"qwerty#"}`, 200, []string{`{"csrf":"zxcvbn"}`}, nil},
		"only a number":      {`{"stock":7}`, 200, []string{`{"stock":0}`}, &audit.Fallback{Statuses: ok, Contains: `{"stock":0}`}},
		"an error":           {`done`, 502, []string{`failed`}, nil},
	} {
		s := newStory(http.MethodGet)
		for i, r := range s.Requests {
			r.Response.Body = strings.ReplaceAll(c.healthy, "#", string(rune('a'+i)))
		}
		s.phase("errors", 3000)
		for i, body := range c.bodies {
			s.request(3000+50*i, 3005+50*i, c.status, body)
		}
		if got := s.subject().Fallback(&s.History, "errors"); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAnOutboxHasNoLastAttempt(t *testing.T) {
	s := newStory(http.MethodPost)
	s.phase("errors", 3000)
	for _, sent := range []int{3000, 3100, 3200} {
		s.failing(sent, 1)
		s.call(sent+60, sent+61, history.CallAnswered).Status = 503
	}
	if got := s.subject().Retries(&s.History, "errors"); !got.Background || !got.AtLeast {
		t.Errorf("got %+v", got)
	}
}
