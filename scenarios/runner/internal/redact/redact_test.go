package redact

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
)

var digest = regexp.MustCompile(`-[0-9a-f]{6}`)

func redactor(secrets, checked []string) *Redactor {
	r := New()
	r.Set(secrets, checked)
	return r
}

func TestWhatChecksLookForSurvives(t *testing.T) {
	const body = `{"access_token": "sk_live_51abcXYZ", "user": "ada"}`
	for checked, want := range map[string]string{
		"queued":                "REDACTED",
		"sk_live_":              "REDACTED-sk_live_",
		`"access_token": "sk`:   "skREDACTED",
		`XYZ", "user"`:          "REDACTEDXYZ",
		"sk_*YZ":                "sk_REDACTEDYZ",
		"sk_live_51abcXYZ":      "sk_live_51abcXYZ",
		`"password": "REDACTED`: "redacted",
	} {
		for _, known := range [][]string{nil, {"sk_live_51abcXYZ"}} {
			got := digest.ReplaceAllString(redactor(known, []string{checked}).Text(body), "")
			if want := `{"access_token": "` + want + `", "user": "ada"}`; got != want {
				t.Errorf("looking for %s and knowing %q:\ngot  %s\nwant %s", checked, known, got, want)
			}
		}
	}
}

func TestEqualSecretsGetEqualMasks(t *testing.T) {
	r := redactor([]string{"a b/c"}, nil)
	mask := r.Text("a b/c")
	for _, text := range []string{r.Text("/?q=a+b%2Fc"), r.Text(`{"auth": "user:a b/c"}`), r.Header("Authorization", "Bearer a b/c")} {
		if !strings.Contains(text, mask) {
			t.Errorf("%s lacks %s", text, mask)
		}
	}
	if first, again, other := r.Text("/?key=one"), r.Text("/?key=one"), r.Text("/?key=two"); first != again || first == other {
		t.Errorf("one, one and two became %s, %s and %s", first, again, other)
	}
}

func TestMaskingTwiceChangesNothing(t *testing.T) {
	r := redactor([]string{"hunter2"}, nil)
	once := r.Text("/?sid=abc&q=hunter2")
	if twice := r.Text(once); twice != once {
		t.Errorf("%s became %s", once, twice)
	}
}

func TestNumbersStayNumbers(t *testing.T) {
	got := redactor([]string{"7654321"}, nil).Text(`{"otp": 123456, "user": 7654321}`)
	if !json.Valid([]byte(got)) || strings.Contains(got, ": 123456,") || strings.Contains(got, ": 7654321}") {
		t.Error(got)
	}
}

func TestShortValuesAreMaskedOnlyInTheirPlace(t *testing.T) {
	got := digest.ReplaceAllString(redactor([]string{"abc", "12345"}, []string{"Status"}).Text("abc 12345 /?pwd=abc&sid=a"), "")
	if want := "abc 12345 /?pwd=REDACTED&sid=REDACTED"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHeadersThatDifferOnlyInAnUnknownSecretBecomeEqual(t *testing.T) {
	r := New()
	for _, signature := range []string{"one", "12345678"} {
		if got := r.Header("X-Amz-Signature", signature); got != "REDACTED" {
			t.Error(got)
		}
	}
}

func TestKnownLeavesTheRestOfAQuery(t *testing.T) {
	got := digest.ReplaceAllString(redactor([]string{"hunter2"}, nil).Known(`up{session="blue", user="hunter2"}`), "")
	if want := `up{session="blue", user="REDACTED"}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
