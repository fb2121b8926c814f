package control

import (
	"fmt"
	"time"

	"github.com/chaos/chaos/faultproxy"
)

// Proxy is a proxy as the API shows it.
type Proxy struct {
	Name   string `json:"name"`
	Listen string `json:"listen"`
	// Upstream is as [Spec.Destination] gives it.
	Upstream string              `json:"upstream"`
	Protocol faultproxy.Protocol `json:"protocol"`
	Enabled  bool                `json:"enabled"`
	// Scope describes the only calls that it faults and reports. Empty means all.
	Scope string `json:"scope,omitzero"`
	// LeasedTo is the holder of its lease, if it has one.
	LeasedTo string  `json:"leased_to,omitzero"`
	Faults   []Fault `json:"faults"`
}

// Fault is a fault in force, as the API shows it.
type Fault struct {
	ID string `json:"id"`
	// Owner is "manual", the holder of the lease, or the owner given to [Registry.SetFaults].
	Owner       string `json:"owner"`
	Description string `json:"description"`
	// Fault has the credentials among its headers masked.
	Fault faultproxy.Fault `json:"fault"`
	// SecondsLeft is the time until it lifts by itself. Zero means that it does not.
	SecondsLeft float64 `json:"seconds_left,omitzero"`
}

type proxyRequest struct {
	Name     string `json:"name"`
	Listen   string `json:"listen"`
	Upstream string `json:"upstream"`
}

type faultRequest struct {
	Fault faultproxy.Fault `json:"fault"`
	For   duration         `json:"for,omitzero"`
}

type faultChange struct {
	Fault jsonObject `json:"fault"`
	// For is nil to keep the time that the fault has left.
	For *duration `json:"for"`
}

type leaseRequest struct {
	Holder string   `json:"holder"`
	TTL    duration `json:"ttl,omitzero"`
	// Scope is a pointer to a struct without JSON tags, which is read regardless of case.
	Scope *faultproxy.Match `json:"scope,omitzero"`
}

// renewal tells the server's clock, and how many calls the lease's stream has been given.
type renewal struct {
	Time  time.Time `json:"time"`
	Calls uint64    `json:"calls"`
}

// event is one line of a stream. The first has Proxy, and the last has End unless the connection broke.
type event struct {
	Proxy *Proxy           `json:"proxy,omitzero"`
	Lease string           `json:"lease,omitzero"`
	Call  *faultproxy.Call `json:"call,omitzero"`
	End   string           `json:"end,omitzero"`
}

// duration is written with its unit, as in "30s".
type duration time.Duration

func (d duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

func (d *duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	if err != nil {
		return fmt.Errorf(`%q is not a duration with its unit, such as "30s"`, text)
	}
	*d = duration(parsed)
	return nil
}

func (e *entry) view() Proxy {
	config := e.spec.Config
	view := Proxy{
		Name: e.spec.Name, Listen: config.Listen, Upstream: e.spec.Destination(), Protocol: config.Protocol(),
		Enabled: !e.spec.Disabled, Faults: make([]Fault, len(e.faults)),
	}
	if config.Scope != nil {
		view.Scope = maskMatch(config.Scope).String()
	}
	if e.lease != nil {
		view.LeasedTo = e.lease.Holder
	}
	for i, a := range e.faults {
		view.Faults[i] = a.view()
	}
	return view
}

func (a applied) view() Fault {
	fault := maskFault(a.fault)
	view := Fault{ID: fault.ID, Owner: a.owner, Description: fault.String(), Fault: fault}
	if !a.expires.IsZero() {
		view.SecondsLeft = max(time.Until(a.expires).Round(time.Millisecond), time.Millisecond).Seconds()
	}
	return view
}

var epoch = time.Now()

// steady puts t on a clock that runs evenly even if the machine's is set, so that one offset serves a whole run.
func steady(t time.Time) time.Time {
	return epoch.Add(t.Sub(epoch)).UTC()
}

// shiftTimes maps every moment of a call that has come. It does not change the slices that the call shares.
func shiftTimes(call *faultproxy.Call, shift func(time.Time) time.Time) {
	times := []*time.Time{&call.Start, &call.Forwarded, &call.Answered, &call.Responded, &call.End}
	call.Hits = append([]faultproxy.Hit(nil), call.Hits...)
	for i := range call.Hits {
		times = append(times, &call.Hits[i].Time)
	}
	call.Holds = append([]faultproxy.Hold(nil), call.Holds...)
	for i := range call.Holds {
		times = append(times, &call.Holds[i].Start, &call.Holds[i].Released)
	}
	for _, t := range times {
		if !t.IsZero() {
			*t = shift(*t)
		}
	}
}
