package intercept

import (
	"net/netip"
	"testing"
)

func TestOnlyAddressesOnTheInternetArePublic(t *testing.T) {
	for address, want := range map[string]bool{
		"203.0.113.7": true, "2001:db8::1": true, "::ffff:203.0.113.7": true,
		"127.0.0.1": false, "::1": false, "0.0.0.0": false, "10.1.2.3": false, "172.16.0.1": false, "192.168.1.1": false,
		"100.64.0.1": false, "fd00::1": false, "fe80::1": false, "::ffff:10.1.2.3": false,
	} {
		if got := IsPublic(netip.MustParseAddr(address)); got != want {
			t.Errorf("IsPublic(%s) = %v, want %v", address, got, want)
		}
	}
}
