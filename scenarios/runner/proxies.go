package runner

import (
	"context"
	"fmt"
	"hash/fnv"
	"net"
	"net/url"
	"slices"

	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/alerts"
	"github.com/chaos/chaos/scenarios/runner/internal/record"
	"github.com/chaos/chaos/scenarios/runner/internal/remote"
)

// proxy is one of the scenario's proxies. It has either a listener and a local proxy, or a remote group.
type proxy struct {
	name, address string
	listener      net.Listener
	local         *faultproxy.Proxy
	remote        *remote.Group
	faulted       bool
}

type proxySet []*proxy

func (set proxySet) named(name string) *proxy {
	for _, p := range set {
		if p.name == name {
			return p
		}
	}
	return nil
}

// flush waits until the calls that remote proxies have seen so far are recorded.
func (set proxySet) flush(ctx context.Context) {
	for _, p := range set {
		if p.remote != nil {
			p.remote.Flush(ctx)
		}
	}
}

// startProxies opens every listener first, since one proxy's upstream can be another proxy.
func (s *Session) startProxies() error {
	for _, spec := range s.scenario.Proxies {
		if err := s.placeProxy(spec); err != nil {
			return fmt.Errorf("proxy %s: %w", spec.Name, err)
		}
	}
	if err := s.startAlertReceiver(); err != nil {
		return fmt.Errorf("the alert receiver: %w", err)
	}
	if err := s.resolve(); err != nil {
		return err
	}
	for i, spec := range s.scenario.Proxies {
		if err := s.serveProxy(s.proxies[i], spec); err != nil {
			return fmt.Errorf("proxy %s: %w", spec.Name, err)
		}
	}
	return nil
}

func (s *Session) placeProxy(spec scenarios.Proxy) (err error) {
	p := &proxy{name: spec.Name}
	if spec.Remote == nil {
		p.listener, p.address, err = s.listen(spec.Listen)
	} else {
		p.remote, err = s.connectRemote(spec)
	}
	if err != nil {
		return err
	}
	if p.remote != nil {
		s.teardown = append(s.teardown, p.remote.Close)
		p.address, spec.Upstream = p.remote.Addr(), p.remote.Upstream()
	}
	s.proxies = append(s.proxies, p)
	_, port, _ := net.SplitHostPort(p.address)
	key := "proxy." + p.name
	s.values[key+".url"], s.values[key+".addr"], s.values[key+".port"] = spec.URLAt(p.address), p.address, port
	return nil
}

func (s *Session) connectRemote(spec scenarios.Proxy) (*remote.Group, error) {
	lost := func(err error) { _ = s.end(history.SetupFailed, err) }
	return remote.Connect(s.ctx, spec, remote.Options{Seed: s.seedFor(spec.Name), Recorder: s.recorder, Lost: lost})
}

func (s *Session) serveProxy(p *proxy, spec scenarios.Proxy) (err error) {
	described := history.Proxy{Name: p.name, Inbound: s.isInbound(p)}
	if p.remote != nil {
		described.TCP, described.Replicas = p.remote.TCP(), p.remote.Replicas()
	} else {
		config := spec.Config
		config.Listen, config.Upstream = "", s.direct(config.Upstream)
		config.Listener, config.Authority, config.Seed = p.listener, s.authority, s.seedFor(p.name)
		config.Marker, config.Observer = record.Marker, s.recorder.Observer(p.name, "", 0)
		config.KeepContent = s.followIDs(p.name)
		// What the target sees from then on is no longer what the scenario says.
		config.OnShortage = func(err error) { _ = s.end(history.SetupFailed, fmt.Errorf("proxy %s: %w", p.name, err)) }
		if len(s.scenario.Services) > 0 && !described.Inbound {
			config.OnLocalCaller = func(conn uint64, inode uint32) { s.noteWorker(p.name, conn, inode) }
		}
		p.local, err = faultproxy.Start(config)
		if err != nil {
			return err
		}
		s.teardown = append(s.teardown, p.local.Close)
		described.TCP = config.Protocol() == faultproxy.TCP
	}
	s.recorder.Update(func(h *history.History) { h.Proxies = append(h.Proxies, described) })
	return nil
}

func (s *Session) noteWorker(proxy string, conn uint64, inode uint32) {
	if worker, found := s.workers.Owner(inode); found {
		s.recorder.NoteWorker(proxy, conn, worker.Service, worker.PID)
	}
}

// seedFor gives each proxy its own random stream, so that two do not fail in step.
func (s *Session) seedFor(name string) uint64 {
	hash := fnv.New64a()
	fmt.Fprint(hash, s.seed, " ", name)
	return hash.Sum64()
}

// isInbound reports whether traffic enters through the proxy.
func (s *Session) isInbound(p *proxy) bool {
	_, port, _ := net.SplitHostPort(p.address)
	return slices.ContainsFunc(s.scenario.Traffic, func(t scenarios.Traffic) bool {
		place, err := url.Parse(s.destination(t))
		if t.Observe != "" || err != nil {
			return t.Observe == p.name
		}
		return place.Host == p.address || p.listener != nil && place.Port() == port && isLoopback(place.Hostname())
	})
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func (s *Session) startAlertReceiver() error {
	if !s.file.UsesAlerts() && s.scenario.Alerts.Listen == "" {
		return nil
	}
	listener, address, err := s.listen(s.scenario.Alerts.Listen)
	if err != nil {
		return err
	}
	s.values["alerts.url"] = "http://" + address
	s.teardown = append(s.teardown, alerts.Serve(listener, s.recorder).Close)
	return nil
}
