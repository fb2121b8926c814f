// Package compose works out how to route the dependencies of one Docker Compose service through proxies on the host.
package compose

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/compose-spec/compose-go/v2/cli"
	"github.com/compose-spec/compose-go/v2/types"
	"github.com/sirupsen/logrus"
)

// Host is the name by which containers reach the machine that chaos runs on.
const Host = "host.docker.internal"

// Routing is a service, and the ways in which it reaches the others.
type Routing struct {
	Service string
	// Port is the one that the service listens on in its container, and ReadyPath what its health check asks for, if known.
	Port      int
	ReadyPath string
	Routes    []Route
	// Notes tell the user what was left out, and what is theirs to do.
	Notes []string

	project *types.Project
	// text is that of the Compose files.
	text string
	// environment holds the service's variables that change.
	environment map[string]string
}

// Route leads through a proxy to one port of another service.
type Route struct {
	// Name is the proxy's.
	Name, Service string
	Port          int
	// Scheme is that of the proxy's upstream.
	Scheme string
	// ByName means that no variable holds the port. The service's name then leads to the host, where the proxy must
	// listen on that same port.
	ByName bool
}

// Read reads Compose files, of which later ones override, as `docker compose` does.
func Read(ctx context.Context, files []string, service string) (*Routing, error) {
	r := &Routing{Service: service, environment: map[string]string{}}
	if err := r.load(ctx, files); err != nil {
		return nil, err
	}
	target, found := r.project.Services[service]
	names := strings.Join(r.project.ServiceNames(), ", ")
	switch {
	case service == "":
		return nil, fmt.Errorf("name the service to test with --service; %s has %s", files[0], names)
	case !found:
		return nil, fmt.Errorf("%s has no service %s; it has %s", files[0], service, names)
	case target.NetworkMode == "host" || strings.Contains(target.NetworkMode, ":"):
		return nil, fmt.Errorf("%s has network_mode: %s, so its calls cannot be routed apart; give its addresses with --dependency instead", service, target.NetworkMode)
	}
	r.Port, r.ReadyPath = webPort(target)
	if r.Port == 0 {
		return nil, fmt.Errorf("%s does not say which port %s listens on; add `expose` or `ports` to it", files[0], service)
	}
	r.routeVariables(target)
	r.routeTheRest(target)
	if len(r.Routes) == 0 {
		return nil, fmt.Errorf("found no service that %s calls; name one in its `environment`, or in its `depends_on` and give that one `expose`", service)
	}
	return r, nil
}

func (r *Routing) load(ctx context.Context, files []string) error {
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		r.text += string(text)
	}
	// Compose repeats these warnings when it starts the services.
	logrus.SetOutput(io.Discard)
	options, err := cli.NewProjectOptions(files, cli.WithOsEnv, cli.WithEnvFiles(), cli.WithDotEnv, cli.WithProfiles([]string{"*"}))
	if err == nil {
		r.project, err = options.LoadProject(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot read %s as a Compose file: %w", strings.Join(files, " and "), err)
	}
	return nil
}

var healthURL = regexp.MustCompile(`http://(?:localhost|127\.0\.0\.1|0\.0\.0\.0)(?::(\d+))?(/[\w./-]*)?`)

// webPort prefers the port of the health check, since a service may also publish one for SSH or a debugger.
func webPort(service types.ServiceConfig) (port int, readyPath string) {
	ports := declaredPorts(service)
	if service.HealthCheck != nil {
		if check := healthURL.FindStringSubmatch(strings.Join(service.HealthCheck.Test, " ")); check != nil {
			port = portOf(check[1], "http")
			if len(ports) == 0 || slices.Contains(ports, port) {
				return port, check[2]
			}
		}
	}
	const ssh = 22
	ports = slices.DeleteFunc(ports, func(port int) bool { return port == ssh })
	if len(ports) == 0 {
		return 0, ""
	}
	return ports[0], ""
}

func declaredPorts(service types.ServiceConfig) (ports []int) {
	for _, port := range service.Ports {
		if port.Protocol != "udp" {
			ports = append(ports, int(port.Target))
		}
	}
	for _, exposed := range service.Expose {
		if port, err := strconv.Atoi(strings.TrimSuffix(exposed, "/tcp")); err == nil {
			ports = append(ports, port)
		}
	}
	return ports
}

// serviceNamed finds the other service that a host name leads to.
func (r *Routing) serviceNamed(host string) (service types.ServiceConfig, found bool) {
	for _, name := range r.project.ServiceNames() {
		if name != r.Service && slices.Contains(r.hostNames(name), host) {
			return r.project.Services[name], true
		}
	}
	return service, false
}

func (r *Routing) hostNames(name string) []string {
	service := r.project.Services[name]
	names := []string{name, service.ContainerName, service.Hostname}
	for _, network := range service.Networks {
		if network != nil {
			names = append(names, network.Aliases...)
		}
	}
	for _, link := range r.project.Services[r.Service].Links {
		if alias, linked := strings.CutPrefix(link, name+":"); linked {
			names = append(names, alias)
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

// route finds or adds the route to a port. The scheme is that of the URL in which the address stood, if any.
func (r *Routing) route(service types.ServiceConfig, port int, scheme string) *Route {
	i := slices.IndexFunc(r.Routes, func(route Route) bool { return route.Service == service.Name && route.Port == port })
	if i >= 0 {
		return &r.Routes[i]
	}
	name := strings.ReplaceAll(service.Name, ".", "-")
	if r.routed(service.Name) {
		name += "-" + strconv.Itoa(port)
	}
	r.Routes = append(r.Routes, Route{Name: name, Service: service.Name, Port: port, Scheme: upstreamScheme(scheme, service, port)})
	return &r.Routes[len(r.Routes)-1]
}

func (r *Routing) routed(service string) bool {
	return slices.ContainsFunc(r.Routes, func(route Route) bool { return route.Service == service })
}

// routeTheRest takes the dependencies whose address is in the code or in a config file.
func (r *Routing) routeTheRest(target types.ServiceConfig) {
	for _, name := range slices.Sorted(maps.Keys(target.DependsOn)) {
		if !r.routed(name) && target.DependsOn[name].Condition != types.ServiceConditionCompletedSuccessfully {
			r.routeByName(r.project.Services[name], usualPort(r.project.Services[name]), "")
		}
	}
}

func (r *Routing) routeByName(service types.ServiceConfig, port int, scheme string) {
	taken := slices.IndexFunc(r.Routes, func(route Route) bool { return route.ByName && route.Port == port && route.Service != service.Name })
	switch {
	case port == 0:
		r.note("%s gets no proxy, since its port is not known; add `expose` to it.", service.Name)
	case taken >= 0:
		r.note("%s gets no proxy, since that of %s needs port %d too; give its host and port to %s in a variable.", service.Name, r.Routes[taken].Service, port, r.Service)
	default:
		r.route(service, port, scheme).ByName = true
	}
}

func (r *Routing) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, note) {
		r.Notes = append(r.Notes, note)
	}
}
