package scenarios

import (
	"iter"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/chaos/chaos/scenarios/internal/tree"
)

const formatVersion = 1

// crossCheck holds the rules that span the parts of a scenario. It passes over what is already reported as flawed.
type crossCheck struct {
	*Scenario
	root     *tree.Node
	expanded *expansion
	*tree.Problems
}

// withNodes yields each element with the node that it was decoded from.
func withNodes[T any](elements []T, nodes []*tree.Node) iter.Seq2[*T, *tree.Node] {
	return func(yield func(*T, *tree.Node) bool) {
		for i := range min(len(elements), len(nodes)) {
			if !yield(&elements[i], nodes[i]) {
				return
			}
		}
	}
}

// flawlessWithNodes is withNodes, without the elements that have a problem already.
func flawlessWithNodes[T any](elements []T, nodes []*tree.Node) iter.Seq2[*T, *tree.Node] {
	return func(yield func(*T, *tree.Node) bool) {
		for element, n := range withNodes(elements, nodes) {
			if !n.Flawed && !yield(element, n) {
				return
			}
		}
	}
}

func (c crossCheck) run() {
	if n := c.root.Get("version"); n != nil && !n.Flawed && (c.Version != formatVersion || strings.Trim(n.Text, "0") == "") {
		c.Add(n.Pos, "version %s is not known; this chaos reads version %d", n.Text, formatVersion)
	}
	c.checkNames()
	c.checkTarget()
	c.checkFiles()
	c.checkListeners()
	c.checkLoops()
	c.checkInterception()
	c.checkCaptures()
	c.checkJourneys()
	c.checkGuards()
	c.checkPhases()
}

func (c crossCheck) checkNames() {
	for _, n := range slices.Concat(c.root.Get("services").Entries(), c.root.Get("proxies").Entries()) {
		if strings.ContainsAny(n.Key, `/\{}`) || strings.Trim(n.Key, ".") == "" {
			c.Add(n.KeyPos, "%q cannot name a service or a proxy, because such names go into paths; use letters, digits, - and _", n.Key)
		}
	}
}

func (c crossCheck) checkTarget() {
	target := c.root.Get("target")
	if target != nil && !target.Flawed {
		c.checkTargetURL(target)
	}
	needsTarget := func(n *tree.Node, address string) {
		if isPath(address) && c.Target == "" && (target == nil || !target.Flawed) {
			c.Add(n.Pos, "%s: a path needs a target to start from; add one at the top level, such as target: http://127.0.0.1:8080, or give a whole URL", n.Key)
		}
	}
	for t, n := range withNodes(c.Traffic, c.root.Get("traffic").Entries()) {
		for step, n := range flawlessWithNodes(t.Steps, n.Get("steps").Items()) {
			needsTarget(n.Near("request"), step.Request.URL)
		}
		switch {
		case t.Request != nil:
			needsTarget(n.Near("request"), t.Request.URL)
		case t.Browser != nil:
			needsTarget(n.Near("browser"), t.Browser.URL)
		case t.GRPC != nil && t.GRPC.Target == "" && target == nil && !n.Flawed:
			c.Add(n.Near("grpc").KeyPos, "grpc needs a target, inside it or at the top level")
		}
	}
	for step, n := range withNodes(c.Setup, c.root.Get("setup").Items()) {
		if step.Request != nil {
			needsTarget(n.Near("request"), step.Request.URL)
		}
	}
}

func (c crossCheck) checkTargetURL(n *tree.Node) {
	if err := checkURL("target", c.Target, "http", "https", "h2c"); err != nil {
		c.Add(n.Pos, "%v", err)
	} else if strings.ContainsAny(c.Target, "?#") {
		c.Add(n.Pos, "target cannot have a query or a fragment, because paths are added to it; put it in the request")
	}
}

// checkFiles refuses two files of one name, since all services share the run's folder.
func (c crossCheck) checkFiles() {
	first := map[string]*tree.Node{}
	for _, service := range c.root.Get("services").Entries() {
		for _, file := range service.Get("files").Entries() {
			name := path.Clean(file.Key)
			if other := first[name]; other == nil {
				first[name] = file
			} else if other.Text != file.Text {
				c.Add(file.KeyPos, "files: %q is also written on line %d, and services share ${run.dir}; rename one", file.Key, other.KeyPos.Line)
			}
		}
	}
}

// endpoint spells the ways to name one loopback port alike. It is "" for an address without a fixed port.
func endpoint(address string) string {
	host, port, err := net.SplitHostPort(address)
	if err != nil || !isPort(port, 1) {
		return ""
	}
	if slices.Contains([]string{"", "localhost", "0.0.0.0", "::"}, host) {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port)
}

func (c crossCheck) checkListeners() {
	owners := map[string]string{endpoint(c.Alerts.Listen): "the alert receiver"}
	for p, n := range flawlessWithNodes(c.Proxies, c.root.Get("proxies").Entries()) {
		if at := endpoint(p.Listen); at != "" && p.Remote == nil {
			if owner, taken := owners[at]; taken {
				c.Add(n.Near("listen").Pos, "listen: %s listens there too; give each its own port", owner)
			}
			owners[at] = "proxy " + p.Name
		}
	}
}

// checkLoops refuses a proxy whose calls come back to itself.
func (c crossCheck) checkLoops() {
	listener, upstream := map[string]string{}, map[string]string{}
	for _, p := range c.Proxies {
		if u, err := url.Parse(p.Upstream); err == nil && p.Remote == nil {
			upstream[p.Name] = endpoint(u.Host)
			listener[endpoint(p.Listen)] = p.Name
			listener[endpoint(":"+c.expanded.standIns["proxy."+p.Name])] = p.Name
		}
	}
	delete(listener, "")
	for p, n := range flawlessWithNodes(c.Proxies, c.root.Get("proxies").Entries()) {
		for at, hops := p.Name, 0; at != "" && hops < len(c.Proxies); hops++ {
			at = listener[upstream[at]]
			if at == p.Name {
				c.Add(n.Near("upstream").Pos, "upstream leads back to proxy %s itself; it must be the dependency's own address", p.Name)
				break
			}
		}
	}
}

func (c crossCheck) checkCaptures() {
	for _, step := range c.root.Get("setup").Items() {
		c.checkCaptureNames(step)
	}
}

func (c crossCheck) checkCaptureNames(step *tree.Node) {
	for _, n := range step.Get("capture").Entries() {
		if c.expanded.declared[n.Key] != nil {
			c.Add(n.KeyPos, "capture: %q is also under vars; rename one", n.Key)
		} else if !otherName.MatchString(n.Key) {
			c.Add(n.KeyPos, "capture: %q cannot be a NAME in ${var.NAME}; use letters, digits and _", n.Key)
		}
	}
}

func (c crossCheck) checkGuards() {
	for guard, n := range flawlessWithNodes(c.AbortIf, c.root.Get("abort_if").Items()) {
		if guard.PromQL != "" {
			c.needPrometheus(n)
		} else if c.root.Get("traffic") == nil {
			c.Add(n.Pos, "this guard watches requests, and the file has no traffic")
		}
	}
}

func (c crossCheck) needPrometheus(n *tree.Node) {
	if alerts := c.root.Get("alerts"); c.Alerts.Prometheus == "" && (alerts == nil || !alerts.Flawed) {
		c.Add(n.Near("promql").KeyPos, "promql needs a Prometheus to ask; add alerts: {prometheus: URL} at the top level")
	}
}
