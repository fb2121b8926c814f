package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// requestID is left in a scenario's texts, for the runner to replace in each request.
const requestID = "${request.id}"

// Traffic is a source of requests. Exactly one of Request, Steps, GRPC, Browser, Command and Observe is set.
// "${request.id}" is still in its texts.
type Traffic struct {
	Name string `yaml:"-"`
	// Headers and JSON serve GRPC too, and Headers serve Browser and each of the Steps.
	HTTP    `yaml:",inline"`
	Stream  *Stream  `yaml:"stream" doc:"Read the answer to request as a stream of events, which need not end."`
	Steps   []Step   `yaml:"steps" doc:"A journey: requests that are sent one after another, with the cookies and captures of those before."`
	GRPC    *GRPC    `yaml:"grpc" doc:"A unary gRPC method to call, with json as its message."`
	Browser *Browser `yaml:"browser" doc:"A page to load in Chromium."`
	Command *Command `yaml:"command" doc:"Your own test suite or load tool."`
	Observe string   `yaml:"observe" chaos:"ref=proxy" doc:"Count whatever passes this proxy as traffic."`
	// Rate is 0 for Observe, and by default for a Command, which then runs again whenever it ends.
	Rate Rate `yaml:"rate" doc:"How often to send, such as 20/s or 600/m. The default is 20/s, and 1/s for a browser."`
	// Timeout is 0 for Observe, and by default for a Command.
	Timeout time.Duration `yaml:"timeout" chaos:"positive" doc:"How long to wait for an answer. The default is 10s."`
	WaitFor string        `yaml:"wait_for" doc:"A CSS selector that a browser waits for before the page is read."`
	// Dir is absolute once loaded, and never empty with a Command.
	Dir string `yaml:"dir" chaos:"path" doc:"The command's working directory. The default is the file's folder."`
}

// validate requires one source, and only the keys that it uses.
func (t Traffic) validate() error {
	switch {
	case count(t.Request != nil, len(t.Steps) > 0, t.GRPC != nil, t.Browser != nil, t.Command != nil, t.Observe != "") != 1:
		return errors.New("traffic needs exactly one of request, steps, grpc, browser, command and observe")
	case t.Body != "" && t.Request == nil:
		return errors.New("body goes only with request")
	case t.Form != nil && t.Request == nil:
		return errors.New("form goes only with request")
	case t.Stream != nil && t.Request == nil:
		return errors.New("stream goes only with request")
	case t.JSON != nil && t.Request == nil && t.GRPC == nil:
		return errors.New("json goes only with request or grpc")
	case len(t.Headers) > 0 && (t.Command != nil || t.Observe != ""):
		return errors.New("headers go only with request, steps, grpc or browser")
	case t.WaitFor != "" && t.Browser == nil:
		return errors.New("wait_for goes only with browser")
	case t.WaitFor != "" && t.Browser.WaitFor != "":
		return errors.New("wait_for is given twice, inside browser and beside it; remove one")
	case t.Dir != "" && t.Command == nil:
		return errors.New("dir goes only with command")
	case t.Observe != "" && t.Rate > 0:
		return errors.New("rate does not go with observe, which sends nothing")
	case t.Observe != "" && t.Timeout > 0:
		return errors.New("timeout does not go with observe, which sends nothing")
	}
	return t.check()
}

// Stream says when an answer that need not end counts as whole.
type Stream struct {
	Events int `yaml:"events" chaos:"short,required,positive" doc:"The request is answered once this many events have come."`
}

// GRPC is a unary gRPC request.
type GRPC struct {
	Method string `yaml:"method" chaos:"short,required" doc:"The method, as package.Service/Method."`
	Target string `yaml:"target" doc:"An http://, h2c:// or https:// URL, or host:port. The default is the scenario's target."`
	// Protoset is absolute once loaded.
	Protoset string `yaml:"protoset" chaos:"path" doc:"A file of descriptors from protoc. The default is to use server reflection."`
}

var grpcMethod = regexp.MustCompile(`^/?[\w.]+/\w+$`)

// validate requires a full method name and a usable target.
func (g GRPC) validate() error {
	if !grpcMethod.MatchString(g.Method) {
		return fmt.Errorf("method %q is not of the form package.Service/Method", g.Method)
	}
	if !strings.Contains(g.Target, "/") && isHostPort(g.Target, 1) {
		return nil
	}
	return checkURL("target", g.Target, "http", "https", "h2c")
}

// Browser is a page loaded in Chromium.
type Browser struct {
	URL string `yaml:"url" chaos:"short,required" doc:"The page's path or URL."`
	// WaitFor is copied to [Traffic.WaitFor] by the loader.
	WaitFor string `yaml:"wait_for" doc:"A CSS selector to wait for before the page is read."`
	// Screenshots is nil for the default, which is true.
	Screenshots *bool `yaml:"screenshots" doc:"Whether to keep screenshots of the page; the default is true. A page whose text shows a known secret never gets one."`
}

// validate requires a path or a URL.
func (b Browser) validate() error { return checkPathOrURL("url", b.URL) }

func (t *Traffic) fillDefaults() {
	// This outlasts the timeouts that services give their own calls, so that those are seen to fire.
	const timeout = 10 * time.Second
	switch {
	case t.Browser != nil:
		t.Rate, t.Timeout, t.WaitFor = cmp.Or(t.Rate, 1), cmp.Or(t.Timeout, timeout), cmp.Or(t.WaitFor, t.Browser.WaitFor)
	case t.Request != nil, t.GRPC != nil, t.Steps != nil:
		t.Rate, t.Timeout = cmp.Or(t.Rate, 20), cmp.Or(t.Timeout, timeout)
		t.fillStepDefaults()
	}
}
