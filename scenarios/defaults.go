package scenarios

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

const (
	// startTimeout lets a JVM start, or a migration run, on a busy machine.
	startTimeout = 30 * time.Second
	// guardWindow holds a hundred requests at the default rate, so that one error trips no guard.
	guardWindow = 5 * time.Second
)

// fillDefaults goes through s and the tree that it was decoded from side by side.
func (s *Scenario) fillDefaults(root *tree.Node) {
	base := filepath.Base(root.File.Path)
	s.Name = cmp.Or(s.Name, strings.TrimSuffix(base, filepath.Ext(base)))
	s.Version = cmp.Or(s.Version, formatVersion)
	for service, n := range withNodes(s.Services, root.Get("services").Entries()) {
		service.Dir = cmp.Or(service.Dir, folderOf(n, "command"))
		service.ReadyTimeout = cmp.Or(service.ReadyTimeout, startTimeout)
	}
	for proxy, n := range withNodes(s.Proxies, root.Get("proxies").Entries()) {
		proxy.fillDefaults(n)
		if s.intercepts() {
			proxy.prepareForInterception()
		}
	}
	for traffic, n := range withNodes(s.Traffic, root.Get("traffic").Entries()) {
		traffic.Dir = cmp.Or(traffic.Dir, folderOf(n, "command"))
		traffic.fillDefaults()
	}
	for step, n := range withNodes(s.Setup, root.Get("setup").Items()) {
		step.Dir = cmp.Or(step.Dir, folderOf(n, "command"))
		step.Timeout = cmp.Or(step.Timeout, startTimeout)
	}
	for i := range s.AbortIf {
		s.AbortIf[i].Window = cmp.Or(s.AbortIf[i].Window, guardWindow)
	}
	number, calm := 0, true
	for phase, n := range withNodes(s.Phases, root.Get("phases").Items()) {
		number++
		calm = calm && len(phase.Faults) == 0 && len(phase.Actions) == 0
		phase.Name, phase.Baseline = cmp.Or(phase.Name, fmt.Sprintf("phase %d", number)), calm
		phase.fillDefaults(n)
	}
}

// folderOf is the folder of the file that gave a key, which may be an extended one; it is "" if none did.
func folderOf(n *tree.Node, key string) string {
	if value := n.Get(key); value != nil {
		return value.File.Dir
	}
	return ""
}

func (p *Proxy) fillDefaults(n *tree.Node) {
	p.Dir = n.File.Dir
	anchor := func(section, key string, path *string) {
		if dir := folderOf(n.Get(section), key); dir != "" && *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(dir, *path)
		}
	}
	if t := p.TLS; t != nil {
		anchor("tls", "cert", &t.Cert)
		anchor("tls", "key", &t.Key)
		anchor("tls", "client_ca", &t.ClientCA)
	}
	if t := p.UpstreamTLS; t != nil {
		anchor("upstream_tls", "ca", &t.CA)
		anchor("upstream_tls", "cert", &t.Cert)
		anchor("upstream_tls", "key", &t.Key)
	}
	if r := p.Remote; r != nil {
		r.Name = cmp.Or(r.Name, p.Name)
		if r.Pods != nil {
			r.Pods.Port = cmp.Or(r.Pods.Port, 8474)
		}
	}
}

func (p *Phase) fillDefaults(n *tree.Node) {
	for action, n := range withNodes(p.Actions, n.Get("actions").Items()) {
		action.Dir = cmp.Or(action.Dir, folderOf(n, "run"))
		if action.KillPod != nil {
			action.KillPod.Count = cmp.Or(action.KillPod.Count, 1)
		}
	}
	for i := range p.Expect {
		p.Expect[i].Phase = p.Name
	}
}

// addBaseline puts a phase without faults first where there is none, long enough for checks to compare with.
func (s *Scenario) addBaseline() {
	if len(s.Phases) == 0 || s.Phases[0].Baseline {
		return
	}
	// Checks compare with 10 requests or more, and the last two may still be in flight. Slower traffic is not waited for.
	const shortest, longest, requests = 2 * time.Second, 15 * time.Second, 12
	baseline := Phase{Name: "baseline", For: shortest, Baseline: true}
	for _, t := range s.Traffic {
		if t.Rate > 0 {
			needed := time.Duration(requests / float64(t.Rate) * float64(time.Second))
			baseline.For = max(baseline.For, min(needed, longest))
		}
	}
	for slices.ContainsFunc(s.Phases, func(p Phase) bool { return p.Name == baseline.Name }) {
		baseline.Name = "before " + baseline.Name
	}
	s.Phases = slices.Insert(s.Phases, 0, baseline)
}
