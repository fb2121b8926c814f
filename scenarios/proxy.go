package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chaos/chaos/faultproxy"
)

// Proxy is a fault proxy that runs inside the runner, or in remote processes. Its Dir is set once loaded.
type Proxy struct {
	Name              string `yaml:"-"`
	faultproxy.Config `yaml:",inline"`
	InsteadOf         string  `yaml:"instead_of" doc:"The URL, host:port or Unix socket that an intercepted service calls, where that is not the upstream."`
	Remote            *Remote `yaml:"remote" doc:"Use running chaos proxy processes: their control URLs, or how to find them."`
}

// validate lets a remote proxy go without an upstream, which it was given where it runs.
func (p Proxy) validate() error {
	if p.Remote != nil && p.Upstream == "" {
		return p.validateInsteadOf()
	}
	return cmp.Or(p.Validate(), p.validateInsteadOf())
}

// Scheme is what callers put before the address of the proxy: http, https, tcp or that of a database.
func (p Proxy) Scheme() string {
	scheme, _, _ := strings.Cut(p.URLAt("proxy"), "://")
	return scheme
}

// Remote names running `chaos proxy` processes. Exactly one of URLs and Pods is set.
type Remote struct {
	URLs  []string `yaml:"urls" chaos:"short" doc:"The control URL of each replica."`
	Pods  *Pods    `yaml:"pods" doc:"Find the replicas among Kubernetes pods."`
	Name  string   `yaml:"name" doc:"The proxy's name there. The default is its name here."`
	Token string   `yaml:"token" doc:"The control API's token. The default is CHAOS_TOKEN."`
	// CA is absolute once loaded.
	CA string `yaml:"ca" chaos:"path" doc:"A PEM file of the authorities that sign the control API's certificate."`
}

// validate requires one way to find the replicas, and each of them once.
func (r Remote) validate() error {
	if count(len(r.URLs) > 0, r.Pods != nil) != 1 {
		return errors.New("remote needs exactly one of urls and pods")
	}
	var problems []error
	for i, address := range r.URLs {
		if slices.Contains(r.URLs[:i], address) {
			problems = append(problems, fmt.Errorf("remote lists %s twice, which would count its calls twice", address))
		}
		problems = append(problems, checkURL("remote", address, "http", "https"))
	}
	return errors.Join(problems...)
}

// Cluster selects pods.
type Cluster struct {
	Context   string `yaml:"context" doc:"The kubectl context."`
	Namespace string `yaml:"namespace" doc:"The namespace of the pods."`
	Selector  string `yaml:"selector" chaos:"required" doc:"A label selector, such as app=shop."`
}

// Pods finds remote proxies by label.
type Pods struct {
	Cluster `yaml:",inline"`
	Port    int  `yaml:"port" chaos:"positive" doc:"The control port on each pod. The default is 8474."`
	TLS     bool `yaml:"tls" doc:"Whether the control API serves TLS."`
}

// validate requires a real port.
func (p Pods) validate() error {
	if p.Port > 65535 {
		return fmt.Errorf("port %d is not from 1 to 65535", p.Port)
	}
	return nil
}
