package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert/history"
)

// UnproxiedNotes tell where intercepted services connected without meeting a proxy.
func UnproxiedNotes(h *history.History) []string {
	var groups []history.Destination
	addresses := map[history.Destination][]string{}
	for _, d := range h.Unproxied {
		group := history.Destination{Service: d.Service, Refused: d.Refused}
		if !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
		addresses[group] = append(addresses[group], d.Address)
	}
	var notes []string
	for _, group := range groups {
		format := "%s also connected to %s. No proxy stands there, so those connections went on untouched."
		if group.Refused {
			format = "%s tried to reach %s on the internet, and was refused. Give such a host a proxy, with an upstream or a stub."
		}
		notes = append(notes, fmt.Sprintf(format, group.Service, strings.Join(addresses[group], ", ")))
	}
	return notes
}
