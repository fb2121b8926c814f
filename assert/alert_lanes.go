package assert

import "github.com/chaos/chaos/assert/history"

// AlertThreads tells which of a history's alerts are sightings of one alert, from one source to one receiver, as the
// checks take them. For each it gives the index of the first such sighting.
func AlertThreads(h *history.History) []int { return alertThreads(h) }
