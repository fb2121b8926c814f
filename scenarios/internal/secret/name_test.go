package secret

import (
	"strings"
	"testing"
)

func TestIsName(t *testing.T) {
	for names, want := range map[string]bool{
		`Authorization proxy-authorization Cookie Set-Cookie X-Api-Key apiKey APIKEY X-Auth-Token accessToken PGPASSWORD
		DB_PASS MYSQL_PWD SECRET_KEY_BASE AWS_SECRET_ACCESS_KEY X-Amz-Signature client_secret X-Session-Id`: true,
		`Idempotency-Key X-Idempotency-Key WWW-Authenticate Access-Control-Allow-Credentials Sec-WebSocket-Key Content-Type
		key PWD SSH_AUTH_SOCK AUTH_URL TOKEN_TTL PASSWORD_FILE max_tokens author bypass monkey`: false,
	} {
		for name := range strings.FieldsSeq(names) {
			if IsName(name) != want {
				t.Errorf("IsName(%q) is not %v", name, want)
			}
		}
	}
}
