package history

import "slices"

// EndsInFault reports whether something is broken on purpose in the last phase: it has a fault, pauses a service,
// deletes pods or runs a command with an undo, or a service that was killed or stopped has not been started again.
func (h *History) EndsInFault() bool {
	if len(h.Phases) == 0 {
		return false
	}
	last := h.Phases[len(h.Phases)-1].Name
	down := map[string]bool{}
	for _, action := range h.Actions {
		switch action.Kind {
		case "kill", "stop":
			down[action.Subject] = true
		case "start", "restart":
			delete(down, action.Subject)
		case "pause", "kill_pod", "undo":
			if action.Phase == last {
				return true
			}
		}
	}
	return len(down) > 0 || slices.ContainsFunc(h.Faults, func(f Fault) bool { return f.Phase == last })
}
