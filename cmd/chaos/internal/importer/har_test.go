package importer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

// recorded is an entry of a recording. Headers are lines, and a path is on shop.test.
type recorded struct {
	request, headers, body string
	status                 int
	answerHeaders, answer  string
}

func har(entries ...recorded) []byte {
	var file struct {
		Log struct{ Entries []exchange }
	}
	for _, e := range entries {
		var x exchange
		x.Request.Method, x.Request.URL, _ = strings.Cut(strings.Replace(e.request, " /", " https://shop.test/", 1), " ")
		x.Request.Headers, x.Request.PostData.Text, x.Request.PostData.MimeType = headerLines(e.headers), e.body, typeOf(e.body, formType)
		x.Response.Status, x.Response.Headers = cmp.Or(e.status, 200), headerLines(e.answerHeaders)
		x.Response.Content.Text, x.Response.Content.MimeType = e.answer, typeOf(e.answer, "text/plain")
		file.Log.Entries = append(file.Log.Entries, x)
	}
	data, _ := json.Marshal(file)
	return data
}

func headerLines(text string) (headers pairs) {
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		headers = append(headers, pairs{{name, value}}...)
	}
	return headers
}

func typeOf(body, otherwise string) string {
	switch {
	case strings.HasPrefix(body, "{"):
		return jsonType
	case strings.HasPrefix(body, "<"):
		return "text/html; charset=utf-8"
	}
	return otherwise
}

func fromHAR(t *testing.T, entries ...recorded) *Traffic {
	t.Helper()
	traffic, err := HAR(har(entries...), HAROptions{})
	if err != nil {
		t.Fatal(err)
	}
	return traffic
}

func TestHARCapturesWhatTheServiceMade(t *testing.T) {
	traffic := fromHAR(t,
		recorded{request: "GET /login", answer: `<meta name="csrf-token" content="meta-nonce"><input type=hidden name=_csrf value="form+nonce">`},
		recorded{request: "POST /login", body: "user=ann&_csrf=form%2Bnonce&tag=a&tag=b", answer: `{"data": {"access_token": "opaque-bearer"}}`},
		recorded{request: "POST /carts", headers: "authorization: Bearer opaque-bearer\nx-csrf-token: meta-nonce", answer: `{"owner": {"id": 1}, "id": 1}`},
		recorded{request: "PUT /carts/1/items/1?page=1", body: `{"cartId": 1, "productId": 1, "ref": "1", "none": null, "tags": [], "price": 1.50}`},
		recorded{request: "POST /checkout", headers: "Idempotency-Key: 5e1f", status: 303, answerHeaders: "Location: https://shop.test/orders/7/thanks"},
		recorded{request: "GET /orders/7/receipt"},
	)
	wantLines(t, loaded(t, traffic),
		"GET /login",
		"POST /login _csrf=${var.csrf}&tag=a&tag=b&user=ann",
		"POST /carts [Authorization: Bearer ${var.access_token}] [X-Csrf-Token: ${var.csrf_token}]",
		`PUT /carts/${var.carts_id}/items/1?page=1 {"cartId":"${json.carts_id}","productId":1,"ref":"1","none":null,"tags":[],"price":1.50}`,
		"POST /checkout [Idempotency-Key: ${request.id}]",
		"GET /orders/${var.orders_id}/receipt")
	wantIn(t, traffic.YAML, "csrf: {input: _csrf}", "access_token: $.data.access_token", "carts_id: $.id", "{header: Location, regexp: '/orders/([^/?#]+)'}")
}

func TestHARLeavesOutItsSecrets(t *testing.T) {
	const jwt = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJTRUNSRVQifQ.c2VjcmV0LXNpZ25hdHVyZQ"
	traffic := fromHAR(t,
		recorded{request: "GET https://ann:SECRET-0@shop.test/?api_key=SECRET-1&q=tea", headers: "Cookie: theme=dark; sessionid=SECRET-cookie"},
		recorded{request: "POST /auth/login", body: `{"credentials": {"user": "ann", "value": "SECRET-two"}, "password": "SECRET-3"}`},
		recorded{request: "POST /again", headers: "Authorization: Basic SECRET-4\nX-Api-Key: SECRET-1\nReferer: /?token=SECRET-5", body: "repeat=SECRET-3"},
		recorded{request: "GET /reset/" + jwt + "/SECRET-cookie?next=%2Fa%3Ftoken%3DSECRET-6"},
		recorded{request: "POST /upload", headers: "Content-Type: multipart/form-data; boundary=b",
			body: "--b\r\nContent-Disposition: form-data; name=\"otp\"\r\n\r\nSECRET-7\r\n--b--\r\n"},
		recorded{request: "GET /gone/SECRET-3?token=SECRET-8", status: 404},
	)
	if all := traffic.YAML + traffic.Summary(); strings.Contains(all, "SECRET-") || strings.Contains(all, jwt) {
		t.Errorf("a secret is left in\n%s", all)
	}
	wantIn(t, strings.Join(loaded(t, traffic), "\n"), "GET /?api_key=<API_KEY>&q=tea [Cookie: sessionid=<", "POST /auth/login ", `"user":"ann"`,
		"[Authorization: Basic <API_TOKEN>]", "[X-Api-Key: <API_KEY>] repeat=<PASSWORD>", "\r\n\r\n<OTP>\r\n")
	wantIn(t, traffic.Summary(), "logged in before the recording began")
}

func TestHARTextStaysText(t *testing.T) {
	t.Setenv("PLACE", "home")
	wantLines(t, loaded(t, fromHAR(t,
		recorded{request: "POST /a?q=${env.PLACE}", headers: "X-Note: ${env.PLACE}", body: `{"a": "${env.PLACE}", "b": "no", "c": "007", "d": "x\ny: z"}`},
		recorded{request: "POST /b", body: "a=%24%7Benv.PLACE%7D&empty="},
	)), `POST /a?q=${env.PLACE} [X-Note: ${env.PLACE}] {"a":"${env.PLACE}","b":"no","c":"007","d":"x\ny: z"}`, "POST /b a=${env.PLACE}&empty=")
}

func TestHARBodiesKeepTheirTypes(t *testing.T) {
	const body = `{"<<":1,"":["","~","null","True","1e3","0x1F","1_000",".5","2024-01-31"," a ","\t\r\n","#",1e3,-0.10,12345678901234567890123,true,{}]}`
	wantLines(t, loaded(t, fromHAR(t, recorded{request: "POST /", body: body})), "POST / "+body)
}

func TestHARTakesThePagesAndDataOfOneHost(t *testing.T) {
	entries := []recorded{
		{request: "GET /"}, {request: "GET /app.js"},
		{request: "OPTIONS https://api.shop.test/cart"}, {request: "GET https://api.shop.test/cart"}, {request: "GET https://api.shop.test/cart"},
		{request: "GET https://api.shop.test/me", status: 401}, {request: "GET https://api.shop.test/live", status: 101},
		{request: "POST https://t.test/1"}, {request: "POST https://t.test/2"}, {request: "POST https://t.test/3"},
	}
	traffic := fromHAR(t, entries...)
	wantLines(t, loaded(t, traffic), "GET /cart")
	wantIn(t, traffic.Summary(), "Took 1 of the recording's 10", "5 to other hosts (pick one with --har-host): shop.test, t.test",
		"failed in the recording: GET /me", "WebSockets", "repeated the read before", "no bodies of answers")

	traffic, err := HAR(append([]byte("\ufeff"), har(entries...)...), HAROptions{Target: "shop.test"})
	if err != nil {
		t.Fatal(err)
	}
	wantLines(t, loaded(t, traffic), "GET /")

	_, err = HAR(har(entries...), HAROptions{Host: "www.shop.test"})
	wantIn(t, fmt.Sprint(err), "only to shop.test, api.shop.test, t.test")
}
