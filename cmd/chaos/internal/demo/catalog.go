// Package demo shows failure modes with nothing but the binary, by running real scenarios against a built-in shop.
package demo

import (
	"fmt"
	"strings"

	"github.com/chaos/chaos/cmd/chaos/internal/demo/shop"
)

// Demo is a scenario, in scenarios/NAME.yaml, and the shops to run it against.
type Demo struct {
	Name, Summary string
	// Both shops have the shared defences, and the protected one those added.
	shared, added []string
	why           string
	// traffic, if set, is the one whose requests the comparison is about.
	traffic string
}

// Tour is the demo that runs when none is named. It shows only the protected shop.
var Tour = Demo{Name: "outage", added: []string{shop.Timeout, shop.Breaker, shop.Fallback, shop.Key}}

// All are the demos that compare a naive shop with a protected one.
var All = []Demo{
	{
		Name: "hung-dependency", Summary: "a minor service hangs and takes the home page with it",
		added: []string{shop.Timeout, shop.Fallback},
		why:   "A call without a timeout waits as long as the dependency does. With one, the page goes out without the part that is missing.",
	},
	{
		Name: "retry-storm", Summary: "retries keep a service down long after the fault has gone",
		shared: []string{shop.Timeout, shop.Retry, shop.Key}, added: []string{shop.Budget, shop.Breaker},
		why: "Retries multiply the load past what payments can take, so every call times out and is retried. A budget and a breaker let the queue drain.",
	},
	{
		Name: "breaker", Summary: "every request waits out a timeout that is certain to fire",
		shared: []string{shop.Timeout, shop.Fallback}, added: []string{shop.Breaker},
		why: "A timeout bounds one call, but each request still pays it. A breaker remembers, answers at once, and probes until payments are back.",
	},
	{
		Name: "bulkhead", Summary: "slow reports use up the connections that checkout needs",
		added: []string{shop.Bulkhead}, traffic: "checkout",
		why: "Reports and checkout share one pool, and stuck reports fill it. A limit of four refuses the other reports, and checkout never notices.",
	},
	{
		Name: "double-charge", Summary: "a reply is lost, and the retry charges the card again",
		shared: []string{shop.Retry}, added: []string{shop.Key},
		why: "Both shops look healthy, but the charge had gone through before its reply was lost. An idempotency key lets payments see that a retry is the same charge.",
	},
	{
		Name: "failover", Summary: "retries go back to the one instance that is down",
		shared: []string{shop.Retry, shop.Key}, added: []string{shop.Failover},
		why: "Retrying a dead instance only fails more often. With failover the retry goes to the standby, and after three failures so does every call.",
	},
}

// Find returns the demo of that name.
func Find(name string) (Demo, error) {
	var names []string
	for _, d := range All {
		if d.Name == name {
			return d, nil
		}
		names = append(names, d.Name)
	}
	return Demo{}, fmt.Errorf("there is no demo %q; choose from %s", name, strings.Join(names, ", "))
}
