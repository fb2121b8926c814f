package discover

import (
	"net/netip"
	"testing"

	"github.com/chaos/chaos/scenarios/runner/internal/intercept"
)

// The addresses are only given to the rule. Nothing connects to them.
func TestPublicAddressesNeedAllowing(t *testing.T) {
	network := &Network{Allow: []string{"API.pay.test", "198.51.100.7"}}
	defer network.Close()
	for _, c := range []struct {
		ip, name string
		refused  bool
	}{
		{"203.0.113.9:443", "api.mail.test", true},
		{"203.0.113.9:80", "", true},
		{"[2001:db8::1]:443", "", true},
		{"203.0.113.9:443", "api.pay.test.evil.test", true},
		{"203.0.113.9:443", "api.pay.test", false},
		{"198.51.100.7:443", "", false},
		{"10.1.2.3:5432", "db.test", false},
		{"127.0.0.1:5432", "", false},
	} {
		to := intercept.Address{IP: netip.MustParseAddrPort(c.ip), Name: c.name}
		if route := network.Connect(to, nil); route.Refused != c.refused {
			t.Errorf("%s (%s): refused is %v", c.ip, c.name, route.Refused)
		}
	}
}

func TestLookalikesAreRawTCP(t *testing.T) {
	for _, first := range []string{"OPTIONS sip:a SIP/2.0\r\n", "AMQP\x00\x00\x09\x01", "\x00\x00\x00\x20\x00\x12\x00\x03", "*hello\r\n", "get key\r\n"} {
		if scheme := schemeOf([]byte(first), callerSignatures); scheme != rawTCP {
			t.Errorf("%q from a caller is taken for %s", first, scheme)
		}
	}
	for _, first := range []string{"220 mail.test ESMTP\r\n", "INFO {}\r\n", "SSH-2.0-OpenSSH\r\n"} {
		if scheme := schemeOf([]byte(first), serverSignatures); scheme != rawTCP {
			t.Errorf("%q from a server is taken for %s", first, scheme)
		}
	}
}
