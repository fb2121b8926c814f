package runner

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/intercept"
)

// intercept returns what starts a service under interception, or nil if it asks for none. It adds the variables
// that make the service trust the run's authority.
func (s *Session) intercept(spec *scenarios.Service) (launch func(*exec.Cmd) error, err error) {
	if !spec.Intercept {
		return nil, nil
	}
	network := &intercept.Proxies{Others: &unproxied{session: s, service: spec.Name, refusePublic: spec.RefusePublic, seen: map[string]bool{}}}
	if s.discovering != nil {
		s.discovering.Trust(s.authority, intercept.AuthorityFiles(spec.Env, spec.Dir))
		network.Others = s.discovering
	}
	for i, p := range s.scenario.Proxies {
		if p.Intercepts != "" {
			network.Add(p.Calls(), s.proxies[i].local)
		}
	}
	supervisor, err := intercept.New(network)
	if err != nil {
		return nil, err
	}
	s.atClose(supervisor.Close)
	if s.authority == nil {
		return supervisor.Start, nil
	}
	bundle := filepath.Join(s.values["run.dir"], "authorities-of-"+spec.Name)
	variables, err := intercept.TrustOf(spec.Env, spec.Dir).With(s.authority.PEM()).Install(bundle, spec.Env)
	if err != nil {
		return nil, fmt.Errorf("writing the authorities that it is to trust: %w", err)
	}
	env := map[string]string{}
	maps.Copy(env, spec.Env)
	maps.Copy(env, variables)
	spec.Env = env
	return supervisor.Start, nil
}

// mostDestinations keeps a crawler from filling the report.
const mostDestinations = 50

// unproxied is the part of a service's network where no proxy stands.
type unproxied struct {
	session      *Session
	service      string
	refusePublic bool

	missed sync.Once
	mu     sync.Mutex
	seen   map[string]bool
}

func (u *unproxied) Connect(to intercept.Address, _ func() bool) intercept.Route {
	route := intercept.Route{Refused: u.refusePublic && intercept.IsPublic(to.IP.Addr())}
	if u.isNew(to) && !u.isOurs(to) {
		recorder := u.session.recorder
		destination := history.Destination{Service: u.service, Address: recorder.Redact(to.String()), Refused: route.Refused}
		recorder.Update(func(h *history.History) { h.Unproxied = append(h.Unproxied, destination) })
	}
	return route
}

func (u *unproxied) isNew(to intercept.Address) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.seen[to.String()] || len(u.seen) >= mostDestinations {
		return false
	}
	u.seen[to.String()] = true
	return true
}

// isOurs reports whether the service was given the address of a proxy that stands for no other.
func (u *unproxied) isOurs(to intercept.Address) bool {
	for _, p := range u.session.proxies {
		if to.Host() == "localhost" && strings.HasSuffix(p.address, fmt.Sprintf(":%d", to.IP.Port())) {
			return true
		}
	}
	return false
}

func (*unproxied) Lookup(intercept.Lookup) intercept.Answer { return intercept.Answer{} }
func (*unproxied) Unresolved(string)                        {}

// Missed leaves a gap on every proxy, since the connection may have been meant for any.
func (u *unproxied) Missed(err error) {
	u.missed.Do(func() {
		recorder := u.session.recorder
		gap := history.Gap{Span: history.Span{Start: recorder.Now()}, Reason: fmt.Sprintf("connections of %s may go round the proxy, because %v", u.service, err)}
		recorder.Update(func(h *history.History) {
			for _, p := range h.Proxies {
				gap.Proxy = p.Name
				h.Gaps = append(h.Gaps, gap)
			}
		})
	})
}
