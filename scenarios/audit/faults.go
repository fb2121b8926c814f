package audit

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/assert/audit"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/audit/internal/flow"
)

const anyProtocol = ""

// errorBody takes seconds to deliver at a byte every 100ms.
const errorBody = `{status: 503, body: The service is unavailable. Please try again in a moment.}`

// effects has each fault as a scenario writes it, by protocol. The history keeps that text, so a written scenario
// injects just what the audit did.
var effects = map[audit.Fault]map[string]string{
	audit.Unavailable:  {"http": "error: 503", "grpc": "error: {status: 503, grpc: unavailable}"},
	audit.Throttled:    {"http": "error: {status: 429, retry_after: 1s}", "grpc": "error: {status: 429, grpc: resource_exhausted, retry_after: 1s}"},
	audit.LongWait:     {"http": "error: {status: 429, retry_after: 1h}", "grpc": "error: {status: 429, grpc: resource_exhausted, retry_after: 1h}"},
	audit.NotFound:     {"http": "error: 404", "grpc": "error: {status: 404, grpc: not_found}"},
	audit.ServerError:  {"postgres": "error: shutdown", "mysql": "error: shutdown", "redis": "error: loading"},
	audit.Conflict:     {"postgres": "error: serialization_failure", "mysql": "error: deadlock"},
	audit.ReadOnly:     {"postgres": "error: read_only", "mysql": "error: read_only", "redis": "error: readonly"},
	audit.SlowQuery:    {"postgres": "slow: 1m", "mysql": "slow: 1m"},
	audit.Hang:         {anyProtocol: flow.Hang},
	audit.Reset:        {anyProtocol: "drop: reset"},
	audit.LostReply:    {anyProtocol: "drop: reset, at: response"},
	audit.Refused:      {anyProtocol: "refuse: true"},
	audit.BriefRefusal: {anyProtocol: "refuse: true"},
	audit.Blackhole:    {anyProtocol: "blackhole: true"},
	audit.SilentDrop:   {anyProtocol: "drop: silent"},
	audit.StalledBody:  {"http": "hang: true, at: body"},
	audit.CutBody:      {"http": "truncate: 1B"},
	audit.ErrorBody:    {"http": "error: " + errorBody},
	audit.SlowError:    {"http": "error: " + errorBody + ", slice: {size: 1B, delay: 100ms}"},
	audit.DNSTimeout:   {anyProtocol: "dns: timeout"},
	audit.DNSMoved:     {anyProtocol: "dns: moved"},
}

// portWide are the faults that cannot choose among calls.
var portWide = []audit.Fault{audit.Refused, audit.BriefRefusal, audit.Blackhole, audit.SilentDrop, audit.DNSTimeout, audit.DNSMoved}

func faultText(proxy string, parts ...string) string {
	return flow.Mapping(append([]string{flow.Entry("proxy", flow.Quote(proxy))}, parts...)...)
}

func parseFault(text string) (fault scenarios.Fault, err error) {
	var keys map[string]any
	if err := yaml.Unmarshal([]byte(text), &keys); err != nil {
		return fault, err
	}
	fault.Proxy, _ = keys["proxy"].(string)
	fault.Optional, _ = keys["optional"].(bool)
	delete(keys, "proxy")
	delete(keys, "optional")
	data, err := json.Marshal(keys)
	if err != nil {
		return fault, err
	}
	return fault, json.Unmarshal(data, &fault.Fault)
}

// effect is empty if the dependency's protocol has no such fault.
func (s *subject) effect(kind audit.Fault) string {
	protocol := s.dependency.Protocol
	if s.Healthy.GRPC {
		protocol = "grpc"
	}
	// A remote proxy may speak to a database without the scenario saying which.
	if protocol == "http" && slices.ContainsFunc(s.Healthy.Operations, func(o audit.Operation) bool { return o.Command != "" }) {
		protocol = anyProtocol
	}
	return cmp.Or(effects[kind][protocol], effects[kind][anyProtocol])
}

// can reports whether every proxy of the dependency can inject a fault. A remote one may serve others too, so its
// port is left alone.
func (s *subject) can(kind audit.Fault) bool {
	fault, err := parseFault(faultText("", s.effect(kind)))
	return err == nil && s.effect(kind) != "" && !slices.ContainsFunc(s.members(), func(name string) bool {
		proxy := s.proxy(name)
		if proxy.Remote != nil {
			return slices.Contains(portWide, kind)
		}
		return proxy.Check(fault.Fault) != nil
	})
}

// outage is the plainest way for the dependency to fail.
func (s *subject) outage() audit.Fault {
	for _, kind := range []audit.Fault{audit.Unavailable, audit.ServerError} {
		if s.effect(kind) != "" {
			return kind
		}
	}
	return audit.Reset
}

// faults puts a fault on the whole dependency.
func (s *subject) faults(kind audit.Fault, more ...string) []string {
	return s.faultsOn(s.members(), s.effect(kind), s.selectors(kind), more...)
}

func (s *subject) faultsOn(proxies []string, effect string, selectors []string, more ...string) (texts []string) {
	for _, proxy := range proxies {
		// Which replica or operation a request gets as far as is up to the target.
		var optional string
		if proxy != proxies[0] || len(selectors) > 1 {
			optional = "optional: true"
		}
		for _, selector := range selectors {
			texts = append(texts, faultText(proxy, slices.Concat([]string{effect, selector}, more, []string{optional})...))
		}
	}
	return texts
}

// selectors choose the calls that a fault is about. There is a fault for each, and "" chooses all calls.
func (s *subject) selectors(kind audit.Fault) []string {
	switch {
	case slices.Contains(portWide, kind) || s.dependency.Protocol == string(faultproxy.TCP):
		return []string{""}
	case kind == audit.LostReply && s.makes(history.Commit):
		return s.matching(history.Commit)
	case (kind == audit.LostReply || kind == audit.Conflict) && s.makes(history.Write) && len(s.Healthy.Operations) > 1:
		// The request would not get as far as its write if an earlier call failed.
		return s.matching(history.Write)
	case !s.Healthy.Polled || s.dependency.Protocol != string(faultproxy.HTTP):
		return []string{""}
	case s.Healthy.TraceHeader != "":
		// Health checks are no part of a request's experiment.
		return []string{flow.Entry("match", flow.Mapping(flow.Entry("headers", flow.Mapping(flow.Entry(s.Healthy.TraceHeader, `"*"`)))))}
	}
	return s.matching()
}

func (s *subject) makes(role history.Role) bool {
	return slices.ContainsFunc(s.Healthy.Operations, func(o audit.Operation) bool { return o.Role == role })
}

// matching selects the operations that have one of the roles, or all of them.
func (s *subject) matching(roles ...history.Role) (selectors []string) {
	for _, o := range s.Healthy.Operations {
		if len(roles) > 0 && !slices.Contains(roles, o.Role) {
			continue
		}
		match := flow.Mapping(flow.Entry("method", flow.Quote(o.Method)), flow.Entry("path", flow.Quote(o.Path)))
		switch {
		case o.Command == "":
		case s.dependency.Protocol == "redis":
			match = flow.Mapping(flow.Entry("command", flow.Quote(o.Command)))
		default:
			// A comment may come first, or a WITH.
			match = flow.Mapping(flow.Entry("query", flow.Quote("*"+strings.ToUpper(o.Command)+"*")))
		}
		selectors = append(selectors, flow.Entry("match", match))
	}
	return selectors
}
