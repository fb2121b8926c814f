// Package starter writes a first scenario for a service.
package starter

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/cmd/chaos/internal/importer"
	"github.com/chaos/chaos/cmd/chaos/internal/wellknown"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
)

// SchemaFile is the name by which the scenario refers to the JSON Schema beside it.
const SchemaFile = "chaos.schema.json"

// Plan is what the scenario is made from.
type Plan struct {
	Target, Request string
	Dependencies    []Dependency
	// Traffic, if set, is sent in place of Request.
	Traffic *importer.Traffic
	// Compose is nil unless Docker Compose starts the service. Target and the upstreams then hold substitutions.
	Compose *Compose
	// Setup, if set, is all of the scenario but its name and phases, as it was found by starting the service.
	Setup string
	// Worker means that the service takes no requests.
	Worker bool

	guesses []string
}

// Dependency is something that the service calls, and the proxy that goes in front of it.
type Dependency struct {
	Name, Upstream, Listen string
}

// New plans for a service's URL and its dependencies, each NAME=URL. Examples stand in for what is left out.
func New(service string, dependencies []string) (*Plan, error) {
	p := &Plan{}
	if service == "" {
		service, p.guesses = "http://127.0.0.1:8080", append(p.guesses, "target")
	}
	if len(dependencies) == 0 {
		dependencies, p.guesses = []string{"backend=http://127.0.0.1:9000"}, append(p.guesses, "upstream")
	}
	target, err := url.Parse(withScheme(service))
	switch {
	case isFileName(service):
		return nil, fmt.Errorf("%[1]s is a file, and chaos init takes the service's URL; to start from a file, use --compose %[1]s --service NAME, --openapi or --har", service)
	case err != nil || strings.Trim(target.Hostname(), ".") == "" || target.Scheme != "http" && target.Scheme != "https":
		return nil, errors.New("the service's URL must be like http://localhost:8080 or https://shop.test/cart")
	case target.User != nil:
		return nil, errors.New("leave the user and password out of the URL; add an Authorization header to the scenario's traffic, from ${env.NAME}")
	}
	p.Target, p.Request = target.Scheme+"://"+target.Host, "GET "+target.RequestURI()
	for _, text := range dependencies {
		if err := p.add(text); err != nil {
			return nil, err
		}
	}
	p.choosePorts()
	return p, nil
}

// isFileName tells a file from a host name, which has the same shape.
func isFileName(text string) bool {
	if strings.Contains(text, ":") && filepath.VolumeName(text) == "" {
		return false
	}
	info, err := os.Stat(text)
	return err == nil && !info.IsDir() || slices.Contains([]string{".yml", ".yaml", ".json", ".har"}, strings.ToLower(filepath.Ext(text))) && !strings.Contains(text, "/")
}

func withScheme(address string) string {
	address = strings.TrimSpace(address)
	if strings.Contains(address, "://") {
		return address
	}
	return "http://" + address
}

var validName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.-]*$`)

func (p *Plan) add(text string) error {
	name, address, ok := strings.Cut(text, "=")
	if !ok || !validName.MatchString(name) {
		return errors.New("--dependency takes NAME=URL, as in payments=http://localhost:9000, with letters, digits, - and _ in NAME")
	}
	if slices.ContainsFunc(p.Dependencies, func(d Dependency) bool { return d.Name == name }) {
		return fmt.Errorf("--dependency %s is given twice", name)
	}
	upstream, err := upstreamFor(address)
	if err != nil {
		return fmt.Errorf("--dependency %s: %w", name, err)
	}
	p.Dependencies = append(p.Dependencies, Dependency{Name: name, Upstream: upstream})
	return nil
}

// upstreamFor leaves out credentials and the query, which the service goes on sending itself.
func upstreamFor(address string) (string, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" {
		return "", errors.New("give a URL with its scheme, such as http://localhost:9000, postgres://localhost:5432 or tcp://localhost:6379")
	}
	known := wellknown.OfScheme(u.Scheme)
	scheme, port := cmp.Or(known.Upstream, "tcp"), u.Port()
	if wellknown.InsistsOnTLS(u.RawQuery) {
		scheme = "tcp"
	}
	if port == "" && known.Port != 0 {
		port = strconv.Itoa(known.Port)
	}
	upstream := scheme + "://" + net.JoinHostPort(u.Hostname(), port)
	switch u.Scheme {
	case "http", "https", "h2c", "tls":
		upstream = u.Scheme + "://" + u.Host + strings.TrimRight(u.EscapedPath(), "/")
	case "grpc":
		upstream = "h2c://" + u.Host
	}
	return upstream, faultproxy.Config{Upstream: upstream}.Validate()
}

// choosePorts fixes the proxies' ports, because the service is pointed at them before any run.
func (p *Plan) choosePorts() {
	addresses := p.Target
	for _, d := range p.Dependencies {
		addresses += " " + d.Upstream
	}
	port := 18000
	for i := range p.Dependencies {
		for port++; strings.Contains(addresses, ":"+strconv.Itoa(port)); {
			port++
		}
		p.Dependencies[i].Listen = "127.0.0.1:" + strconv.Itoa(port)
	}
}

// IsTCP reports whether the service is given the proxy's host and port, rather than an HTTP URL.
func (d Dependency) IsTCP() bool {
	scheme, _, _ := strings.Cut(d.Upstream, "://")
	return !slices.Contains([]string{"http", "https", "h2c"}, scheme)
}

//go:embed scenario.tmpl
var scenarioTemplate string

// Scenario returns the file's text, which is known to load.
func (p *Plan) Scenario() ([]byte, error) {
	parsed, err := template.New("").Funcs(template.FuncMap{
		"text":   yamlText,
		"flow":   yamlFlowList,
		"schema": func() string { return SchemaFile },
	}).Parse(scenarioTemplate)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := parsed.Execute(&out, p); err != nil {
		return nil, err
	}
	_, err = scenarios.Parse("the new scenario", out.Bytes(), scenarios.Options{Values: p.secretStandIns()})
	return out.Bytes(), err
}

// secretStandIns lets the scenario load before the user has set the traffic's variables.
func (p *Plan) secretStandIns() map[string]string {
	if p.Traffic == nil {
		return nil
	}
	values := map[string]string{}
	for _, name := range p.Traffic.Env {
		values["env."+name] = "1"
	}
	return values
}

// Send puts a document's traffic in place of the plan's request. A plan without a target of the user's takes that of
// a recording, unless it is another machine, which may be production.
func (p *Plan) Send(traffic *importer.Traffic) {
	p.Traffic = traffic
	recorded, err := url.Parse(traffic.Origin)
	if err == nil && slices.Contains(p.guesses, "target") && (recorded.Hostname() == "localhost" || net.ParseIP(recorded.Hostname()).IsLoopback()) {
		p.Target, p.guesses = traffic.Origin, slices.DeleteFunc(p.guesses, func(guess string) bool { return guess == "target" })
	}
}

// yamlText writes a value so that it is read back as the same text.
func yamlText(value string) (string, error) {
	data, err := yaml.Marshal(importer.Literal(value))
	return strings.TrimSpace(string(data)), err
}

// Directions says what to do once the scenario is written to path.
func (p *Plan) Directions(path string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Wrote %s, with %s beside it for your editor.\n\n", path, SchemaFile)
	if p.Setup != "" {
		return out.String() + "Next:\n\n" + nextCommands(path)
	}
	if p.Traffic != nil {
		fmt.Fprintln(&out, p.Traffic.Summary())
	}
	if p.Compose != nil {
		return out.String() + p.Compose.directions(path)
	}
	if len(p.guesses) > 0 {
		fmt.Fprintf(&out, "The file has only an example address for %s. Replace it before you run it.\n", strings.Join(p.guesses, " and "))
	}
	fmt.Fprintf(&out, "Start your service at %s with its dependencies pointed at the proxies:\n\n", p.Target)
	for _, d := range p.Dependencies {
		proxy, upstream := "http://"+d.Listen, d.Upstream
		if d.IsTCP() {
			proxy = d.Listen
			_, upstream, _ = strings.Cut(d.Upstream, "://")
		}
		fmt.Fprintf(&out, "  %s: use %s in place of %s\n", d.Name, proxy, upstream)
	}
	out.WriteString(`
The proxies listen only while chaos runs. If the service needs them in order to start,
let chaos start it: see services in the file. Then:

`)
	return out.String() + nextCommands(path)
}

func nextCommands(path string) string {
	return fmt.Sprintf(`  chaos audit %[1]s    # to find out how it fails
  chaos run %[1]s      # to check that it copes
`, shellWord(path))
}

func shellWord(text string) string {
	if strings.ContainsAny(text, " '$&;()") {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	return text
}
