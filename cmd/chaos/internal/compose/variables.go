package compose

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/types"

	"github.com/chaos/chaos/cmd/chaos/internal/wellknown"
	"github.com/chaos/chaos/faultproxy/secret"
)

var (
	// address matches the start of a URL up to its port, or a bare host:port. A login is taken whole, as its user
	// is often named like the service.
	address = regexp.MustCompile(`(?:([\w+.-]+)://)?(?:[^\s/,]*@(?:tcp\()?)?(([\w.-]+)(?::(\d+))?)`)
	// hostVariable matches the name of a variable that holds a host alone.
	hostVariable = regexp.MustCompile(`(?i)^(.*?)(host|hostname|server|addr|address)$`)
	notInName    = regexp.MustCompile(`\W`)
)

// lowestBarePort keeps an image with its version, such as postgres:17, from being read as an address.
const lowestBarePort = 25

// ProxyVariable names the variable in which the scenario gives Compose the port of the route's proxy.
func (route Route) ProxyVariable() string { return variableFor(route.Name) + "_PROXY_PORT" }

// PortVariable names the variable with the port of the host on which a service or a route's upstream is published.
func PortVariable(name string) string { return variableFor(name) + "_PORT" }

func variableFor(name string) string {
	return "CHAOS_" + strings.ToUpper(notInName.ReplaceAllString(name, "_"))
}

// required fails in Compose if the variable is not set.
func required(variable string) string { return "${" + variable + ":?}" }

// routeVariables points the addresses in the service's environment at proxies.
func (r *Routing) routeVariables(target types.ServiceConfig) {
	values := target.Environment.ToMapping()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !r.routeHostAndPort(name, values) {
			r.routeAddresses(name, values[name])
		}
	}
}

// routeHostAndPort takes a pair such as DB_HOST and DB_PORT.
func (r *Routing) routeHostAndPort(name string, values types.Mapping) (done bool) {
	parts := hostVariable.FindStringSubmatch(name)
	service, found := r.serviceNamed(values[name])
	if parts == nil || !found {
		return false
	}
	for _, portName := range []string{parts[1] + "PORT", parts[1] + "port", parts[1] + "Port"} {
		// PORT alone is the one that the service listens on.
		if port := portOf(values[portName], ""); port != 0 && parts[1] != "" {
			r.environment[name], r.environment[portName] = Host, required(r.route(service, port, "").ProxyVariable())
			return true
		}
	}
	r.routeByName(service, usualPort(service), "")
	return true
}

func (r *Routing) routeAddresses(name, value string) {
	escaped := strings.ReplaceAll(value, "$", "$$")
	const hostAndPortGroup = 2
	routed := address.ReplaceAllStringFunc(escaped, func(written string) string {
		parts := address.FindStringSubmatch(written)
		scheme, host, writtenPort := parts[1], parts[3], parts[4]
		service, found := r.serviceNamed(host)
		if !found || scheme == "" && portOf(writtenPort, "") < lowestBarePort {
			return written
		}
		port := cmp.Or(portOf(writtenPort, scheme), usualPort(service))
		// A certificate is for the service's name, so that must stay.
		if port == 0 || slices.Contains([]string{"https", "wss", "rediss"}, scheme) {
			r.routeByName(service, port, scheme)
			return written
		}
		route := r.route(service, port, scheme)
		if wellknown.InsistsOnTLS(value) {
			route.Scheme = "tcp"
		}
		return strings.TrimSuffix(written, parts[hostAndPortGroup]) + Host + ":" + required(route.ProxyVariable())
	})
	if routed != escaped {
		r.environment[name] = r.withoutSecrets(name, value, routed)
	}
}

// withoutSecrets keeps what came from an env file or the shell out of the override, which is meant to be committed.
func (r *Routing) withoutSecrets(name, original, routed string) string {
	var secrets []string
	secret.Masker{}.Replace("", original, func(written, _ string) string {
		secrets = append(secrets, written)
		return ""
	})
	for _, found := range secrets {
		variable := r.variableHolding(found)
		if variable == "" && strings.Contains(r.text, found) {
			continue
		}
		if variable == "" {
			variable = variableFor(name) + "_PASSWORD"
			r.note("Set %s to the password in %s, which was left out of the override.", variable, name)
		}
		// The same word may also be the user's name or the database's.
		written := regexp.MustCompile(`([:=])` + regexp.QuoteMeta(strings.ReplaceAll(found, "$", "$$")) + `([@&;\s]|$)`)
		routed = written.ReplaceAllString(routed, "${1}$"+required(variable)+"${2}")
	}
	return routed
}

// variableHolding finds a secret among the variables that Compose substitutes.
func (r *Routing) variableHolding(value string) string {
	for _, name := range slices.Sorted(maps.Keys(r.project.Environment)) {
		if r.project.Environment[name] == value && ((secret.Masker{}).Hide(name, value) != value || strings.Contains(r.text, "${"+name)) {
			return name
		}
	}
	return ""
}
