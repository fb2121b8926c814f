package toxiproxy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
)

// owner marks toxics among a proxy's faults.
const owner = "toxiproxy"

// toxic is never changed once it is stored, so an answer can be encoded outside the lock.
type toxic struct {
	Attributes attributes `json:"attributes"`
	Name       string     `json:"name"`
	Type       string     `json:"type"`
	Stream     string     `json:"stream"`
	Toxicity   float32    `json:"toxicity"`
}

// chain is a proxy's toxics: those of the upstream direction first, and otherwise in order of creation.
type chain struct {
	// seed tells the proxy from a later one of its name that was made through the control API.
	seed   uint64
	toxics []toxic
}

func (t toxic) direction() faultproxy.Direction {
	return faultproxy.Direction(strings.ToLower(t.Stream))
}

// toxicsOf returns a copy that is never nil.
func (a *API) toxicsOf(spec control.Spec) []toxic {
	if c := a.toxics[spec.Name]; c.seed == spec.Config.Seed {
		return append([]toxic{}, c.toxics...)
	}
	return []toxic{}
}

func (a *API) setToxics(spec control.Spec, toxics []toxic) error {
	slices.SortStableFunc(toxics, func(a, b toxic) int { return cmp.Compare(b.direction(), a.direction()) })
	var faults []faultproxy.Fault
	for _, t := range toxics {
		if fault := t.Attributes.fault(); fault != nil && t.Toxicity > 0 {
			fault.ID, fault.Direction = t.Name, t.direction()
			if t.Toxicity < 1 {
				fault.Probability = new(faultproxy.Probability(t.Toxicity))
			}
			faults = append(faults, *fault)
		}
	}
	if err := a.registry.SetFaults(spec.Name, owner, faults...); err != nil {
		return err
	}
	a.toxics[spec.Name] = chain{spec.Config.Seed, toxics}
	return nil
}

func indexOf(toxics []toxic, name string) int {
	return slices.IndexFunc(toxics, func(t toxic) bool { return t.Name == name })
}

// found is a toxic's place among those of its proxy.
type found struct {
	spec   control.Spec
	toxics []toxic
	index  int
}

func withToxic[T any](a *API, serve func(found, request) (T, error)) func(request) (T, error) {
	return withProxy(a, func(spec control.Spec, r request) (result T, err error) {
		toxics := a.toxicsOf(spec)
		if index := indexOf(toxics, r.toxic); index >= 0 {
			return serve(found{spec, toxics, index}, r)
		}
		return result, errNoToxic
	})
}

func (a *API) listToxics(spec control.Spec, _ request) ([]toxic, error) { return a.toxicsOf(spec), nil }

func (a *API) showToxic(f found, _ request) (toxic, error) { return f.toxics[f.index], nil }

func (a *API) createToxic(spec control.Spec, r request) (toxic, error) {
	// Attributes can be read only once the type is known.
	t := toxic{Attributes: new(noop), Stream: string(faultproxy.Downstream), Toxicity: 1}
	if err := decode(r.body, &t); err != nil {
		return t, err
	}
	t.Name = cmp.Or(t.Name, t.Type+"_"+t.Stream)
	toxics := a.toxicsOf(spec)
	switch {
	case t.direction() != faultproxy.Upstream && t.direction() != faultproxy.Downstream:
		return t, errStream
	case types[t.Type] == nil:
		return t, errToxicType
	case indexOf(toxics, t.Name) >= 0:
		return t, errToxicExists
	}
	t, err := t.merge(r.body)
	if err != nil {
		return t, err
	}
	return t, a.setToxics(spec, append(toxics, t))
}

func (a *API) updateToxic(f found, r request) (toxic, error) {
	t, err := f.toxics[f.index].merge(r.body)
	if err != nil {
		return t, err
	}
	f.toxics[f.index] = t
	return t, a.setToxics(f.spec, f.toxics)
}

func (a *API) deleteToxic(f found, _ request) (nothing, error) {
	return nothing{}, a.setToxics(f.spec, slices.Delete(f.toxics, f.index, f.index+1))
}

// merge returns t with the attributes and the toxicity that body mentions. Nothing else about a toxic can change.
func (t toxic) merge(body []byte) (toxic, error) {
	before, _ := json.Marshal(t) // it was made from JSON
	t.Attributes = types[t.Type]()
	changes := struct {
		Attributes attributes `json:"attributes"`
		Toxicity   float32    `json:"toxicity"`
	}{}
	for _, layer := range [][]byte{before, body} {
		changes.Attributes = t.Attributes // a null clears the field, not what it points to
		if err := decode(layer, &changes); err != nil {
			return t, err
		}
	}
	t.Toxicity = changes.Toxicity
	return t, nil
}
