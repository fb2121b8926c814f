package toxiproxy

import (
	"cmp"
	"errors"
	"net"
	"strings"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
)

const scheme = "tcp://"

// settings are what a client may say about a proxy.
type settings struct {
	Name     string `json:"name"`
	Listen   string `json:"listen"`
	Upstream string `json:"upstream"`
	Enabled  *bool  `json:"enabled"`
}

type proxyView struct {
	settings
	Toxics []toxic `json:"toxics"`
}

func (s settings) validate(place string) error {
	switch {
	case s.Name == "":
		return missing("name" + place)
	case s.Upstream == "":
		return missing("upstream" + place)
	}
	return nil
}

// anyHost stands for the host that an address leaves out. Opening a proxy beyond loopback has to be asked for.
func (a *API) anyHost() string {
	if a.options.Host == "localhost" || net.ParseIP(a.options.Host).IsLoopback() {
		return a.options.Host
	}
	return "0.0.0.0"
}

// apply changes what s mentions, and keeps the rest of spec.
func (a *API) apply(s settings, spec control.Spec) control.Spec {
	spec.Config.Listen = cmp.Or(s.Listen, spec.Config.Listen)
	if host, port, err := net.SplitHostPort(s.Listen); err == nil && host == "" {
		spec.Config.Listen = net.JoinHostPort(a.anyHost(), port)
	}
	if strings.HasPrefix(s.Upstream, ":") {
		spec.Config.Upstream = scheme + "localhost" + s.Upstream
	} else if s.Upstream != "" {
		spec.Config.Upstream = scheme + s.Upstream
	}
	if s.Enabled != nil {
		spec.Disabled = !*s.Enabled
	}
	return spec
}

func (a *API) newSpec(s settings) control.Spec {
	return a.apply(s, control.Spec{Name: s.Name, Config: faultproxy.Config{
		Listen: net.JoinHostPort(a.options.Host, "0"), Seed: a.options.Seed, CloseOnUnreachable: true,
	}})
}

// visible leaves out HTTP proxies, on which toxics have no meaning.
func visible(spec control.Spec) bool { return strings.HasPrefix(spec.Config.Upstream, scheme) }

func (a *API) view(spec control.Spec) proxyView {
	upstream := strings.TrimPrefix(spec.Config.Upstream, scheme)
	return proxyView{settings{spec.Name, spec.Config.Listen, upstream, new(!spec.Disabled)}, a.toxicsOf(spec)}
}

func withProxy[T any](a *API, serve func(control.Spec, request) (T, error)) func(request) (T, error) {
	return func(r request) (result T, err error) {
		spec, err := a.registry.Get(r.proxy)
		if err != nil || !visible(spec) {
			return result, errNoProxy
		}
		return serve(spec, r)
	}
}

func (a *API) listProxies(request) (map[string]proxyView, error) {
	views := map[string]proxyView{}
	for _, spec := range a.registry.List() {
		if visible(spec) {
			views[spec.Name] = a.view(spec)
		}
	}
	return views, nil
}

func (a *API) showProxy(spec control.Spec, _ request) (proxyView, error) { return a.view(spec), nil }

func (a *API) createProxy(r request) (proxyView, error) {
	var s settings
	if err := decode(r.body, &s); err != nil {
		return proxyView{}, err
	}
	if err := s.validate(""); err != nil {
		return proxyView{}, err
	}
	return a.start(s, a.registry.Add)
}

// start adds or replaces a proxy, which begins with no toxic.
func (a *API) start(s settings, register func(control.Spec) (control.Spec, error)) (proxyView, error) {
	spec, counts := a.newSpec(s), new(traffic)
	spec.Config.Observer = counts.observe
	spec, err := register(spec)
	if err != nil {
		return proxyView{}, err
	}
	a.traffic[spec.Name] = counts
	err = a.setToxics(spec, nil)
	return a.view(spec), err
}

func (a *API) updateProxy(spec control.Spec, r request) (proxyView, error) {
	var s settings
	err := decode(r.body, &s)
	// Clients send the whole proxy back, and that must not cut its connections.
	if next := a.apply(s, spec); err == nil && (next.Disabled != spec.Disabled || !sameAddresses(spec, next)) {
		spec, err = a.registry.Update(next)
	}
	return a.view(spec), err
}

func (a *API) deleteProxy(spec control.Spec, _ request) (nothing, error) {
	err := a.registry.Remove(spec.Name)
	if err == nil {
		delete(a.toxics, spec.Name)
		delete(a.traffic, spec.Name)
	}
	return nothing{}, err
}

// reset goes on past a proxy that cannot listen, so that no toxic outlives it.
func (a *API) reset(request) (nothing, error) {
	var failures []error
	for _, spec := range a.registry.List() {
		if !visible(spec) {
			continue
		}
		err := a.setToxics(spec, nil)
		if err == nil && spec.Disabled {
			spec.Disabled = false
			_, err = a.registry.Update(spec)
		}
		failures = append(failures, err)
	}
	return nothing{}, errors.Join(failures...)
}

// sameAddresses sees through the spellings of one address: localhost is bound as 127.0.0.1, and 0.0.0.0 as [::].
func sameAddresses(running, asked control.Spec) bool {
	if running.Config.Upstream != asked.Config.Upstream {
		return false
	}
	a, errA := net.ResolveTCPAddr("tcp", running.Config.Listen)
	b, errB := net.ResolveTCPAddr("tcp", asked.Config.Listen)
	everywhere := func(ip net.IP) bool { return ip == nil || ip.IsUnspecified() }
	return errA == nil && errB == nil && a.Port == b.Port && (a.IP.Equal(b.IP) || everywhere(a.IP) && everywhere(b.IP))
}
