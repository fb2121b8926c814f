package scenarios

import (
	"maps"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/scenarios/internal/bind"
	"github.com/chaos/chaos/scenarios/internal/tree"
)

// Options give values for a file's substitutions.
type Options struct {
	// Vars override the file's vars, by NAME. Their values are taken literally.
	Vars map[string]string
	// Values are those of a saved run, by keys such as "env.HOME". They win over the environment and Vars.
	// Such a run is only judged, so with them the files that env_file and from name are not read.
	Values map[string]string
}

// File is a scenario file that has been checked. It does not change, and is safe for use from many goroutines.
type File struct {
	root *tree.Node
	// given holds the options' values and the environment as it was on loading, by substitution.
	given map[string]string
	// proxies gives the form of each proxy's URL, for its stand-in.
	proxies map[string]Proxy

	used       map[string]string
	ports      []string
	usesAlerts bool
	usesTLS    bool
	source     []byte
}

// Load reads a file and those that it extends, and checks it with stand-ins for the values that only a run has.
// The error lists every problem with its file, line and column.
func Load(path string, o Options) (*File, error) {
	data, err := readFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, o)
}

// Unsaved is the path of a scenario that is in no file, so that no other can extend it. Its folder is the working one.
const Unsaved = "(command line)"

// Parse is [Load] for a file whose content is at hand. The path names it in errors and gives its folder.
func Parse(path string, data []byte, o Options) (*File, error) {
	var problems tree.Problems
	r := &reader{problems: &problems}
	root := r.read(path, data)
	if root == nil {
		return nil, problems.Err(nil)
	}
	f := &File{root: root.Clone(), given: givenValues(o)}
	names := newExpansion(f, nil, &problems)
	includer{expanded: names, problems: &problems, saved: o.Values != nil}.include(f.root)
	f.learnProxies()
	scenario, expanded := f.resolve(nil, &problems)
	err := problems.Err(scenario.secrets)
	if err != nil {
		return nil, err
	}
	maps.Copy(expanded.used, names.used)
	f.used, f.ports, f.usesTLS = expanded.used, expanded.ports, expanded.runValues["tls.ca"]
	f.usesAlerts = expanded.runValues["alerts.url"] || slices.ContainsFunc(scenario.Expectations(), isAlertCheck)
	f.source, err = maskedSource(root, expanded, scenario.secrets, r.files == 1)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func isAlertCheck(e assert.Expectation) bool {
	return strings.HasPrefix(assert.Name(e.Check), "alert_")
}

// learnProxies decodes the proxies ahead of the rest. One proxy's upstream may be another's URL, so it goes on
// until nothing changes.
func (f *File) learnProxies() {
	// Proxies that name each other in a circle never settle. A real chain has two or three.
	const longestChain = 8
	for range longestChain {
		var ignored tree.Problems
		proxies := &tree.Node{Pos: f.root.Pos, Kind: tree.Map}
		if section := f.root.Get("proxies"); section != nil {
			proxies.Children = append(proxies.Children, section.Clone())
		}
		newExpansion(f, nil, &ignored).apply(proxies)
		var s Scenario
		bind.Decode(bind.Decoder{Problems: &ignored}, proxies, &s)
		learnt := map[string]Proxy{}
		for _, p := range s.Proxies {
			learnt[p.Name] = p
		}
		if maps.EqualFunc(learnt, f.proxies, func(a, b Proxy) bool { return a.Upstream == b.Upstream }) {
			return
		}
		f.proxies = learnt
	}
}

// Resolve makes the substitutions with the values of a run, by their keys as written: "port.shop",
// "proxy.pay.url", "alerts.url", "run.dir", "var.token". Those that are missing get stand-ins, so values may be nil.
func (f *File) Resolve(values map[string]string) (*Scenario, error) {
	var problems tree.Problems
	scenario, _ := f.resolve(values, &problems)
	if err := problems.Err(scenario.secrets); err != nil {
		return nil, err
	}
	return scenario, nil
}

// extensionPrefix begins the top-level keys that are ignored.
const extensionPrefix = "x-"

func (f *File) resolve(values map[string]string, problems *tree.Problems) (*Scenario, *expansion) {
	root := f.root.Clone()
	root.Children = slices.DeleteFunc(root.Children, func(n *tree.Node) bool { return strings.HasPrefix(n.Key, extensionPrefix) })
	expanded := newExpansion(f, values, problems)
	expanded.apply(root)

	s := &Scenario{Dir: root.File.Dir, secrets: expanded.findSecrets(root)}
	names := map[string][]string{
		"proxy":   root.Get("proxies").Keys(),
		"service": root.Get("services").Keys(),
		"traffic": trafficNames(root.Get("traffic")),
	}
	bind.Decode(bind.Decoder{Problems: problems, Names: names, Union: checks(), Validate: validate}, root, s)
	s.fillDefaults(root)
	crossCheck{s, root, expanded, problems}.run()
	s.addBaseline()
	return s, expanded
}

// Path is the path that the file was loaded by.
func (f *File) Path() string { return f.root.File.Path }

// Ports lists each NAME of ${port.NAME}.
func (f *File) Ports() []string { return slices.Clone(f.ports) }

// UsesAlerts reports whether the file has ${alerts.url} or an alert check.
func (f *File) UsesAlerts() bool { return f.usesAlerts }

// UsesTLS reports whether the file has ${tls.ca}.
func (f *File) UsesTLS() bool { return f.usesTLS }

// Values returns the env.* and var.* values that the file used, except those that depend on a run. They may be secret.
func (f *File) Values() map[string]string { return maps.Clone(f.used) }

// Source returns the scenario as one YAML text, for saving with a history: extends is merged, substitutions are as
// written, and literal secrets are replaced by REDACTED. Without extends, everything keeps its line.
func (f *File) Source() []byte { return slices.Clone(f.source) }

// validate asks a struct about itself. This package's own have the method unexported, since only loading needs it.
func validate(value any) error {
	switch v := value.(type) {
	case interface{ validate() error }:
		return v.validate()
	case interface{ Validate() error }:
		return v.Validate()
	}
	return nil
}
