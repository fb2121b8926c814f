package ports

import "testing"

func TestNoPortIsBlockedByBrowsersOrHandedOutBySystems(t *testing.T) {
	const highestBlocked, lowestEphemeral = 10080, 32768
	for range 10_000 {
		if port := draw(); port <= highestBlocked || port+twinOffset >= lowestEphemeral {
			t.Fatalf("drew port %d", port)
		}
	}
}
