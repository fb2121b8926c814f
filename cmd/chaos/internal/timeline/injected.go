package timeline

import (
	"github.com/chaos/chaos/assert/history"
)

// Injected words the faults and actions of a phase, as in "payments: hang" and "kill db".
func Injected(h *history.History, phase string) []string {
	var injected []string
	for _, fault := range h.Faults {
		if fault.Phase == phase {
			injected = append(injected, fault.Proxy+": "+fault.Description)
		}
	}
	for _, action := range h.Actions {
		if action.Phase == phase && action.Kind != "undo" && action.Kind != "resume" {
			injected = append(injected, action.Kind+" "+action.Subject)
		}
	}
	return injected
}
