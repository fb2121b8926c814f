package discovery

import (
	"encoding/json"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/cmd/chaos/internal/importer"
	"github.com/chaos/chaos/faultproxy"
)

// proxy is one entry of the scenario's proxies, as it is written.
type proxy struct {
	name, address string
	protocol      faultproxy.Protocol
	// unread is why only its connections are seen, or nil.
	unread error

	Upstream     string       `yaml:"upstream,omitempty"`
	Socket       string       `yaml:"socket,omitempty"`
	PreserveHost bool         `yaml:"preserve_host,omitempty"`
	UpstreamTLS  *upstreamTLS `yaml:"upstream_tls,omitempty,flow"`
	InsteadOf    string       `yaml:"instead_of,omitempty"`
	Stub         *stub        `yaml:"stub,omitempty"`
}

type upstreamTLS struct {
	CA         string `yaml:"ca,omitempty"`
	ServerName string `yaml:"server_name,omitempty"`
}

type stub struct {
	Headers map[string]string `yaml:"headers,flow"`
	Body    string            `yaml:"body"`
}

// parseStub reads URL or URL=JSON. A bare host means HTTPS, as nearly every API has it.
func parseStub(text string) (proxy, error) {
	address, body, hasBody := strings.Cut(text, "=")
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	if !hasBody {
		body = "{}"
	}
	u, err := url.Parse(address)
	switch {
	case err != nil || u.Hostname() == "" || u.User != nil || strings.Trim(u.Path, "/") != "" || u.Scheme != "http" && u.Scheme != "https":
		return proxy{}, fmt.Errorf("--stub takes a host or a URL without a path, and may add the answer, as in '%s'", `api.pay.test={"paid": true}`)
	case !json.Valid([]byte(body)):
		return proxy{}, fmt.Errorf("--stub %s: the answer after = is not valid JSON", u.Host)
	}
	address = u.Scheme + "://" + u.Host
	return proxy{
		address: faultproxy.Config{Upstream: address}.UpstreamAddr(), protocol: faultproxy.HTTP, InsteadOf: address,
		Stub: &stub{Headers: map[string]string{"Content-Type": "application/json"}, Body: importer.Literal(body)},
	}, nil
}

// proxies lists one for each stub and each dependency that was reached. Its files are named from the folder dir.
func (s *Service) proxies(dir string) []proxy {
	proxies := append([]proxy{}, s.stubs...)
	for _, d := range s.found.Dependencies {
		if d.Proxy.Upstream == "" || s.isItself(d.Address) {
			continue
		}
		p := proxy{
			address: d.Address, protocol: d.Proxy.Protocol(), unread: d.Problem,
			Upstream: d.Proxy.Upstream, Socket: importer.Literal(d.Proxy.Socket), PreserveHost: d.Proxy.PreserveHost,
		}
		if verify := d.Proxy.UpstreamTLS; verify != nil {
			p.UpstreamTLS = &upstreamTLS{CA: s.pathFrom(dir, verify.CA), ServerName: importer.Literal(verify.ServerName)}
		}
		proxies = append(proxies, p)
	}
	giveNames(proxies)
	return proxies
}

func (s *Service) isItself(address string) bool {
	own := strings.TrimPrefix(s.Target, "http://")
	_, port, _ := net.SplitHostPort(own)
	return address == own || address == "localhost:"+port
}

// giveNames gives each proxy the first of its possible names that no other could have.
func giveNames(proxies []proxy) {
	claims := map[string]int{}
	for _, p := range proxies {
		for _, name := range p.possibleNames() {
			claims[name]++
		}
	}
	for i, p := range proxies {
		names := p.possibleNames()
		proxies[i].name = names[len(names)-1] + "-" + strconv.Itoa(i+1)
		if first := slices.IndexFunc(names, func(name string) bool { return claims[name] == 1 }); first >= 0 {
			proxies[i].name = names[first]
		}
	}
}

var notInNames = regexp.MustCompile(`[^\pL\pN_.]+`)

// possibleNames begins with the protocol for a database, and with the host for anything else.
func (p proxy) possibleNames() (names []string) {
	host, port, err := net.SplitHostPort(p.address)
	switch {
	case err != nil || filepath.IsAbs(p.address):
		names = []string{strings.TrimSuffix(filepath.Base(p.address), ".sock")}
	case host == "localhost" || net.ParseIP(host) != nil:
		names = []string{host + "-" + port}
	default:
		names = []string{host, host + "-" + port}
	}
	if p.isDatabase() {
		names = slices.Concat([]string{string(p.protocol), string(p.protocol) + "-" + port}, names)
	}
	for i, name := range names {
		names[i] = strings.Trim(notInNames.ReplaceAllString(name, "-"), "-.")
	}
	return slices.Compact(names)
}

func (p proxy) isDatabase() bool {
	return p.protocol != faultproxy.HTTP && p.protocol != faultproxy.HTTP2 && p.protocol != faultproxy.TCP
}
