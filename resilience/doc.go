// Package resilience protects calls to a dependency with timeouts, retries, hedging, a circuit
// breaker, a bulkhead, failover and fallbacks. It needs only the standard library.
//
// Build one [Policy] for each dependency and share it. Run functions under it with [Do], or HTTP
// requests with [Policy.Transport]. Whichever parts a policy has, they nest in this order:
//
//	fallback → total timeout → retry → hedge → breaker → bulkhead → failover → timeout → call
//
// So the breaker sees every attempt, an open breaker takes no bulkhead slot, no slot is held during
// backoff, and time in the bulkhead's queue is not blamed on the dependency.
//
// [Breaker] and [Bulkhead] also work without a policy. [Propagate] and [Shed] are for servers.
//
// The zero value of every setting is a usable default. Constructors panic on settings that make no
// sense; where settings come from outside the program, call their Validate method first.
package resilience
