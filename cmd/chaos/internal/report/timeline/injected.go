package timeline

import (
	"github.com/chaos/chaos/assert/history"
)

// Faults words the faults of a phase, as in "payments: hang".
func Faults(h *history.History, phase string) []string {
	var faults []string
	for _, fault := range h.Faults {
		if fault.Phase == phase {
			faults = append(faults, fault.Proxy+": "+fault.Description)
		}
	}
	return faults
}

// Injected words the faults of a phase, and then its actions, as in "kill db".
func Injected(h *history.History, phase string) []string {
	injected := Faults(h, phase)
	for _, action := range h.Actions {
		if action.Phase == phase && action.Kind != "undo" && action.Kind != "resume" {
			injected = append(injected, action.Kind+" "+action.Subject)
		}
	}
	return injected
}
