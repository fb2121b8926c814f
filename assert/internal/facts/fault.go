package facts

import (
	"slices"

	"github.com/chaos/chaos/assert/history"
)

// Effects is a set of things that faults do to calls.
type Effects uint8

// The effects that bear on a verdict.
const (
	// Delays holds a call for a time, and then lets it go on.
	Delays Effects = 1 << iota
	// Hangs holds a call for as long as the fault lasts.
	Hangs
	// Throttles lets data pass, but slowly.
	Throttles
	// Spoils gives the caller something other than the upstream's own answer.
	Spoils
	// Denies means that no call which it hits can succeed.
	Denies
	// Hides keeps calls from reaching the proxy at all.
	Hides
	// Graceful does the call itself no harm.
	Graceful
	// Moves gives a name a new address, and leaves the old one dead.
	Moves
)

// effectsByKey has a line for each scenario key of a fault that bears on a verdict.
var effectsByKey = map[string]Effects{
	"latency":     Delays,
	"slow":        Delays,
	"hang":        Hangs | Denies,
	"tls":         Hangs,
	"dns":         Denies,
	"dns_moved":   Moves,
	"dns_timeout": Hangs | Denies,
	"blackhole":   Hangs | Denies | Hides,
	"refuse":      Denies | Hides,
	"error":       Spoils | Denies,
	"drop":        Denies,
	"drop_silent": Hangs,
	"drop_goaway": Graceful,
	"corrupt":     Spoils,
	"truncate":    Spoils,
	"bandwidth":   Throttles,
	"slice":       Throttles,
}

// Has reports whether the set has all of these effects.
func (e Effects) Has(effects Effects) bool { return e&effects == effects }

// Fault is a fault as it was applied in one phase.
type Fault struct {
	history.Fault
	Does   Effects
	During Span
	// Missed means that it should have hit a call and did not, in this phase or those that it goes on from.
	Missed bool

	hit bool
}

func readFaults(records []history.Fault) []Fault {
	faults := make([]Fault, len(records))
	for i, record := range records {
		faults[i].Fault = record
		for _, key := range record.Effects {
			faults[i].Does |= effectsByKey[key]
		}
	}
	return faults
}

// Same reports whether other is this fault in another phase. A history without identities has only the text to tell.
func (f Fault) Same(other Fault) bool {
	if f.Identity != 0 {
		return f.Identity == other.Identity
	}
	return f.Proxy == other.Proxy && f.Description == other.Description
}

func (r *Run) addFaults(faults []Fault, span Span) {
	for _, fault := range faults {
		if span.Has(fault.Start) {
			fault.During = r.Close(fault.Span)
			r.Faults = append(r.Faults, fault)
		}
	}
	var earlier []Fault
	for _, phase := range r.Phases {
		var effective []Fault
		for i := range r.Faults {
			switch fault := &r.Faults[i]; {
			case fault.Phase != phase.Name:
			case fault.hit, slices.ContainsFunc(earlier, fault.Same), fault.Does.Has(Hides) && r.Used(fault.Proxy):
				effective = append(effective, *fault)
			default:
				fault.Missed = !fault.Optional
			}
		}
		earlier = effective
	}
}

// FaultsOf returns the faults of a phase; with a proxy's name, only those on it.
func (r *Run) FaultsOf(phase, proxy string) []Fault {
	return slices.DeleteFunc(slices.Clone(r.Faults), func(f Fault) bool { return f.Phase != phase || proxy != "" && f.Proxy != proxy })
}

// Used reports whether the target went through a proxy before anything was injected.
func (r *Run) Used(proxy string) bool {
	calls := r.byProxy[proxy]
	return len(calls) > 0 && calls[0].From < r.FirstDisturbance() || r.load != nil && r.load.Used(proxy) ||
		r.partOf != nil && r.partOf.Used(proxy)
}

// ConnectedToOldAddress reports whether a request seems to have tried the address that a name had before it moved.
func (d *Dependency) ConnectedToOldAddress(request *Request) bool {
	return slices.ContainsFunc(d.Begun(request.Life()), func(c *Call) bool {
		return c.Role() == history.Connect && c.HitBy.Has(Moves) && (c.Request == request || !c.Attribution.Certain())
	})
}
