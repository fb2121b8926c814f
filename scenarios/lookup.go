package scenarios

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/chaos/chaos/scenarios/internal/subst"
	"github.com/chaos/chaos/scenarios/internal/tree"
)

// givenValues takes the environment once, so that a file resolves alike throughout a run.
func givenValues(o Options) map[string]string {
	given := map[string]string{}
	for _, entry := range os.Environ() {
		name, text, _ := strings.Cut(entry, "=")
		given["env."+name] = text
	}
	for name, text := range o.Vars {
		given["var."+name] = text
	}
	maps.Copy(given, o.Values)
	return given
}

func (e *expansion) given(name string) (string, bool) {
	if text, ok := e.values[name]; ok {
		return text, true
	}
	text, ok := e.file.given[name]
	return text, ok
}

func literal(text string, needs ...string) value { return value{[]subst.Piece{{Text: text}}, needs} }

var (
	envName   = regexp.MustCompile(`^\w+$`)
	otherName = regexp.MustCompile(`^[\pL\pM\pN_.-]+$`)
)

func (e *expansion) lookup(part subst.Part) (value, error) {
	kind, name, _ := strings.Cut(part.Name, ".")
	switch {
	case kind == "env" && !envName.MatchString(name), (kind == "var" || kind == "port") && !otherName.MatchString(name):
		return value{}, fmt.Errorf("${%s} has no valid name; use letters, digits and _, and put :- before a default", part.Name)
	case kind == "env" || kind == "var":
		return e.lookupWithDefault(part)
	case part.HasDefault:
		return value{}, fmt.Errorf("${%s} always has a value, so it takes no default", part.Name)
	case part.Name == "request.id":
		return literal(requestID, part.Name), nil
	}
	standIn, err := e.standIn(kind, name)
	if err != nil {
		return value{}, fmt.Errorf("${%s}: %w", part.Name, err)
	}
	return e.runValue(part.Name, standIn), nil
}

func (e *expansion) runValue(name, standIn string) value {
	e.runValues[name] = true
	if text, ok := e.given(name); ok {
		return literal(text, name)
	}
	return literal(standIn, name)
}

func (e *expansion) lookupWithDefault(part subst.Part) (value, error) {
	v, found, err := e.lookupSetting(part.Name)
	name, isVar := strings.CutPrefix(part.Name, "var.")
	switch {
	case err != nil:
		return value{}, err
	case !found && !part.HasDefault && isVar:
		if err := capturedByStep(e.file.root.Get("traffic"), name); err != nil {
			return value{}, err
		}
		known := slices.Sorted(maps.Keys(e.declared))
		known = slices.AppendSeq(known, maps.Keys(e.capturedIn))
		if closest := tree.Closest(name, known); closest != "" {
			return value{}, fmt.Errorf("${%s} is not defined; did you mean ${var.%s}?", part.Name, closest)
		}
		return value{}, fmt.Errorf("${%s} is not defined; add it under vars, or pass --var %s=VALUE", part.Name, name)
	case !found && !part.HasDefault:
		return value{}, fmt.Errorf("${%s} is not set; set it in the environment, or give a default, as in ${%[1]s:-value}", part.Name)
	}
	// An unset one is kept as empty, so that a saved run takes the default again wherever it is read.
	if len(v.needs) == 0 {
		e.used[part.Name] = v.String()
	}
	if part.HasDefault && v.String() == "" {
		return e.expand(part.Text)
	}
	return v, nil
}

// lookupSetting finds an env.* or var.* value.
func (e *expansion) lookupSetting(key string) (v value, found bool, err error) {
	name, isVar := strings.CutPrefix(key, "var.")
	// A var of the file is worked out once, so it cannot use what each journey captures.
	if isVar && len(e.pending) == 0 && slices.Contains(e.inStep, name) {
		return literal(capturedText+name+"}", stepNeed), true, nil
	}
	if _, captured := e.capturedIn[name]; isVar && captured {
		return e.runValue(key, capturedStandIn), true, nil
	}
	if text, ok := e.given(key); ok {
		return literal(text), true, nil
	}
	if n := e.declared[name]; isVar && n != nil {
		v, err = e.declaredVar(n)
		return v, true, err
	}
	return value{}, false, nil
}

// maxVarDepth bounds the recursion, far above what people write.
const maxVarDepth = 32

// declaredVar works out a var of the file once, and reports its problems at its own line.
func (e *expansion) declaredVar(n *tree.Node) (value, error) {
	if i := slices.Index(e.pending, n.Key); i >= 0 {
		return value{}, fmt.Errorf("vars form a cycle: %s uses %s", strings.Join(e.pending[i:], " uses "), n.Key)
	}
	if len(e.pending) >= maxVarDepth {
		return value{}, fmt.Errorf("vars use one another deeper than the limit of %d", maxVarDepth)
	}
	if _, done := e.vars[n.Key]; !done && n.Kind == tree.Scalar {
		e.pending = append(e.pending, n.Key)
		v, err := e.expand(n.Text)
		e.pending = e.pending[:len(e.pending)-1]
		e.vars[n.Key] = new(literal(v.String(), v.needs...))
		if err != nil {
			e.report(n, err)
			e.vars[n.Key] = nil
		}
	}
	if v := e.vars[n.Key]; v != nil {
		return *v, nil
	}
	return value{}, errReported
}

// standIn returns a value of the right form for one that only a run has.
func (e *expansion) standIn(kind, name string) (string, error) {
	runDir := filepath.Join(os.TempDir(), "chaos-run")
	switch key := kind + "." + name; {
	case kind == "proxy":
		return e.proxyStandIn(name)
	case kind == "port":
		if !e.runValues[key] {
			e.ports = append(e.ports, name)
		}
		return e.portStandIn(key), nil
	case key == "alerts.url":
		return "http://127.0.0.1:" + e.portStandIn(key), nil
	case key == "run.id":
		return "run", nil
	case key == "run.dir":
		return runDir, nil
	case key == "tls.ca":
		return filepath.Join(runDir, "ca.pem"), nil
	default:
		return "", fmt.Errorf("there is no such substitution (write $${ for the text itself); %s",
			e.problems.Suggest(key, []string{"alerts.url", "request.id", "run.id", "run.dir", "tls.ca"}))
	}
}

// portStandIn gives each owner its own port, from the top of the range, where files seldom name one.
func (e *expansion) portStandIn(owner string) string {
	if _, ok := e.standIns[owner]; !ok {
		e.standIns[owner] = strconv.Itoa(65533 - len(e.standIns)%60000)
	}
	return e.standIns[owner]
}

func (e *expansion) proxyStandIn(path string) (string, error) {
	proxies := e.file.root.Get("proxies")
	name, property := path, ""
	if i := strings.LastIndex(path, "."); i >= 0 && proxies.Get(path) == nil {
		name, property = path[:i], path[i+1:]
	}
	if proxies.Get(name) == nil {
		return "", fmt.Errorf("there is no proxy named %q; %s", name, e.problems.Suggest(name, proxies.Keys()))
	}
	port := e.portStandIn("proxy." + name)
	switch property {
	case "port":
		return port, nil
	case "addr":
		return "127.0.0.1:" + port, nil
	case "url":
		return e.file.proxies[name].URLAt("127.0.0.1:" + port), nil
	}
	return "", fmt.Errorf("write ${proxy.%s.url}, or .addr for host:port, or .port", name)
}

// capturedStandIn reads as text, a number, a host and a port.
const capturedStandIn = "1"

// standInForAddress lets a value that is yet to be captured, such as a Location header, be a whole URL.
func (e *expansion) standInForAddress(v *value, key string) {
	if key != "request" && key != "url" && key != "browser" {
		return
	}
	for i, p := range v.pieces {
		if strings.Contains(p.Text, "/") {
			return
		}
		if _, known := e.given(p.Name); !known && p.Text == capturedStandIn && len(v.needs) > 0 && strings.HasPrefix(p.Name, "var.") {
			v.pieces[i].Text = "http://127.0.0.1:1"
			return
		}
	}
}
