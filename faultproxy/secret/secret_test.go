package secret

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// In these texts, the secrets are those between « and ».
var marked = []string{
	"/a?key=«abc»&sid=«1»&pwd=«x,y;z»&csrf=«c»&accesskey=«k»&page=2#top",
	"/a?auth[token]=«abcd»&user%5Bpassword%5D=«abcd»&%74oken=«abcd»&user[name]=bob",
	"https://app.test/cb#access_token=«abcd»&token_type=bearer",
	"/login?next=https%3A%2F%2Fa.test%2F%3Fkey%3D«abcd»&lang=en",
	`<a href="/a?b=1&amp;key=«abcd»">`,
	"/cart;jsessionid=«ABCD1234»",
	"user=bob&password=«abcd»",

	"postgres://app:«pw»@db:5432/shop?sslmode=disable",
	"postgres://app:«p@ss/w#rd»@db/shop postgres://app:«a/b?c»@db/shop",
	"redis://:«abcd»@cache:6379/0",
	"https://«ghp_0123456789abcdefghij»@git.test/a.git",
	"jdbc:postgresql://db/shop?user=app&password=«abcd»&sslpassword=«efgh»",
	"jdbc:sqlserver://db;user=app;password=«abcd»;encrypt=true",
	"host=db password='«two words»' dbname=shop",
	"Server=db;UID=app;PWD=«abcd»;",
	"app:«ab:cd»@tcp(db:3306)/shop",
	`{"db": "mysql:\/\/app:«abcd»@db\/shop"}`,
	"http://auth:8080/users/a@b.test http://[::1]:80/a@b postgres://app@db http://h:${port.a}/a@b",

	"app --token «abcd» --password='«two words»' --api-key \"«ab\\\"cd»\" --port 8080",
	"[app, --password, «abcd», --verbose]",
	`["app" "--password" "«two words»" "-H" "x-api-key:«abcd»"]`,
	"curl -u bob:«X» -ubob:«abcd» --user=bob:«abcd» --user 'bob:«a b»' -H X-Api-Key:«abcd» http://h",
	"curl -H 'Authorization: Basic «YTpi»' -H 'Cookie: a=«abcd»; b=«efgh»' --cookie 'sid=«abcd»'",
	"mysql -uroot -p«abcd» shop; redis-cli -p 6379 -a «abcd» ping; mysql -p shop; mkdir -p data",
	"docker run -u 1000:1000 -p 8080:80 app --no-auth serve --token-file token --token $TOKEN --auth --debug",

	`{"access_token": "«ab\"cd»", "token_type": "Bearer", "expires_in": 3600, "key": "colour", "session": null}`,
	`{"auth": {"user": "ada", "password":"«, and»"}, "pass": 3, "otp": «123456», "sig": 0.1234}`,
	`{"Authorization": ["Bearer «abcd»", "«efgh»"], "next": "/a?token=", "name": "DB_PASSWORD", "value": "«abcd»"}`,
	`{"log": "{\"token\":\"«ab\\\"cd»\",\"user\":\"ada\"}"}`,
	`{"token": "«cut off»`,
	`{'password': '«abcd»', :token => "«abcd»"}`,
	"map[Authorization:[Bearer «abcd»] Accept:[text]] {User:ada Password:«abcd»}",
	`<input type="hidden" name="_csrf" value="«abcd»"><input name="city" value="Oslo"><meta name="csrf-token" content="«abcd»">`,
	"<pre>{&quot;token&quot;: &quot;«abcd»&quot;}</pre><Password>«abcd»</Password> usage: login <token> [flags]",
	"client_secret: «abcd» # ours\npassword = \"«abcd»\"\nauth: http://auth.test/login",
	"sent Bearer «abcd1234» and «eyJhbGc.eyJzdWI.c2ln». See https://hooks.slack.com/services/«T0/B0/abc»",
	"-----BEGIN PRIVATE KEY-----\n«MIIE\nvQ==»\n-----END PRIVATE KEY-----\nand more",

	"getting a session: connection refused; bearer authentication failed; GET session:1234; PWD=/home/ada password= user=adam",
	"token=${env.TOKEN} token=«abcd»${request.id} token=REDACTED-0a1b2c password: ******",
}

func mark(written, _ string) string { return "«" + written + "»" }

var unmark = strings.NewReplacer("«", "", "»", "")

func TestFindsSecretsByNameAndShape(t *testing.T) {
	for _, want := range marked {
		if got := (Masker{}).Replace("", unmark.Replace(want), mark); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestFindsSecretsUnderAName(t *testing.T) {
	for _, line := range []string{
		"Authorization: Bearer «a»", "Authorization: AWS4-HMAC-SHA256 «Credential=a, Signature=b»", "Authentication: «a b»", "Key: «a»",
		"Cookie: a=«1»; next=«https://a.test»", "Set-Cookie: a=«1»; Path=/", "Referer: https://a.test/?token=«a»&b=1",
		"Location: /cb#id_token=«abcd»", "AUTH: https://bob:«a»@auth.test", "PWD: /home/ada", "Idempotency-Key: order-1",
	} {
		name, want, _ := strings.Cut(line, ": ")
		if got := (Masker{}).Replace(name, unmark.Replace(want), mark); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestFindsKnownValuesHoweverTheyAreWritten(t *testing.T) {
	const value = `a/b "c" <it's>`
	masker := NewMasker([]string{"", value, "abcd", "abcdef", "efgh", "postgres"})
	for _, want := range []string{
		`«a/b "c" <it's>» «a%2Fb+%22c%22+%3Cit%27s%3E» «a/b \"c\" \u003cit's\u003e» «a/b &#34;c&#34; &lt;it&#39;s&gt;»`,
		"«abcdef» «abcd»«abcd» «abcdefgh» abc",
		"token=«before»«abcd»«after»",
		"jdbc:postgresql://«postgres»:«postgres»@db",
	} {
		if got := masker.Replace("", unmark.Replace(want), mark); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
	if got := masker.Replace("", "a%2Fb+%22c%22+%3Cit%27s%3E", func(_, known string) string { return known }); got != value {
		t.Errorf("it spells %q", got)
	}
}

func TestNoKnownValueIsLeft(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func(length int) (text string) {
		for range length {
			text += string("abc"[random.IntN(3)])
		}
		return text
	}
	for range 2000 {
		known, text := []string{word(2), word(3), word(4), word(6)}, word(30)
		want := []byte(text)
		for i := range text {
			for _, value := range known {
				if strings.HasPrefix(text[i:], value) {
					copy(want[i:], strings.ToUpper(value))
				}
			}
		}
		if got := NewMasker(known).Replace("", text, func(written, _ string) string { return strings.ToUpper(written) }); got != string(want) {
			t.Fatalf("%q: got %s, want %s", known, got, want)
		}
	}
}

// A search that is quadratic in any of these would take hours, and so would meet the time limit of the tests.
func TestRepetitiveTextIsMasked(t *testing.T) {
	const size = 1 << 20
	masker := NewMasker([]string{strings.Repeat("a", size/16) + "b"})
	for _, unit := range []string{
		"a", "token=abcd", "token=", `token="`, "token:", "token:[", `"token":["a",`, "a://b:c/", "--token ", "-u ", " -p", "eyJ", "name=",
		"<token>", "?key=http://", "a@tcp(", "token=$A", "token: a ", "PRIVATE KEY-----", "%3D", " ", "token=]",
	} {
		if text := strings.Repeat(unit, size/len(unit)); masker.Replace("", text, func(written, _ string) string { return written }) != text {
			t.Errorf("%q was changed", unit)
		}
	}
}

func FuzzMaskingKeepsJSONValid(f *testing.F) {
	for _, text := range marked {
		f.Add(unmark.Replace(text))
	}
	f.Add(`pass='000" `)
	f.Fuzz(func(t *testing.T, text string) {
		if same := (Masker{}).Replace("", text, func(written, _ string) string { return written }); same != text {
			t.Fatalf("rewritten as %q", same)
		}
		encoded, _ := json.Marshal(map[string]string{"a": text, "token": text, "z": "it's"})
		if masked := (Masker{}).Hide("", string(encoded)); !json.Valid([]byte(masked)) {
			t.Fatalf("%s became %s", encoded, masked)
		}
	})
}

func BenchmarkHide(b *testing.B) {
	for _, items := range []int{10, 10_000} {
		text := strings.Repeat(`{"id": 1234, "name": "Blue teapot", "inStock": true, "url": "https://shop.test/a?b=1", "token": "abcd"},`, items)
		b.Run(fmt.Sprint(items), func(b *testing.B) {
			masker := NewMasker([]string{"hunter2", "s3cret"})
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				masker.Hide("", text)
			}
		})
	}
}
