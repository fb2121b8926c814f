package secret

import (
	"strings"
	"testing"
)

func TestIsName(t *testing.T) {
	for names, want := range map[string]bool{
		`Authorization proxy-authorization Authentication Cookie Set-Cookie X-Api-Key apiKey APIKEY X-Auth-Token accessToken
		PGPASSWORD DB_PASS MYSQL_PWD pwd SECRET_KEY_BASE AWS_SECRET_ACCESS_KEY accesskey X-Amz-Signature client_secret
		X-Session-Id sid PHPSESSID JSESSIONID _csrf X-CSRFToken X-XSRF auth[token] user[password] password2 --requirepass`: true,
		`Idempotency-Key X-Idempotency-Token WWW-Authenticate Access-Control-Allow-Credentials Sec-WebSocket-Key Content-Type
		key SSH_AUTH_SOCK AUTH_URL TOKEN_TTL PASSWORD_FILE max_tokens token_type author bypass monkey inside --no-auth
		--password-stdin`: false,
	} {
		for name := range strings.FieldsSeq(names) {
			if isName(name) != want {
				t.Errorf("isName(%q) is not %v", name, want)
			}
		}
	}
}
