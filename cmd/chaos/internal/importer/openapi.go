package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// OpenAPIOptions are optional, all of them.
type OpenAPIOptions struct {
	// Path is the document's file. Without it, references to other files are refused. URLs always are.
	Path string
	// BasePath stands before each path, in place of that of the document's first server.
	BasePath string
	// Operations picks what to send, in place of the reads. Each is an operationId, a "METHOD /path" or a "/path",
	// which picks reads only. A * in a path stands for any text.
	Operations []string
	// Try sends a GET for a path with its query, and returns an error unless the service answers it well. With it,
	// reads that fail are left out, values without an example are guessed, and credentials that are not in the
	// environment are done without. Operations that were picked are not tried.
	Try func(path string, header http.Header) error
}

const (
	// maxReads leaves each read 2 requests a second, so that a phase of a few seconds can judge it.
	maxReads = 10
	// maxTries bounds the wait for a service that refuses most of a large API.
	maxTries = 100
)

// OpenAPI makes a traffic for each read of an OpenAPI 3 or Swagger 2 document, in JSON or YAML.
func OpenAPI(data []byte, options OpenAPIOptions) (*Traffic, error) {
	document, err := loadOpenAPI(data, options.Path)
	if err != nil {
		return nil, err
	}
	all := operationsOf(document, options.BasePath)
	if len(all) == 0 {
		return nil, errors.New("the document has no operations under paths")
	}
	s := selection{options: options, entries: map[string]*entry{}, taken: names{}}
	if len(options.Operations) == 0 {
		s.takeReads(all)
	} else if err := s.takePicked(all); err != nil {
		return nil, err
	}
	if len(s.entries) == 0 {
		return nil, fmt.Errorf("none of its operations can be sent as it stands; pick some with --operation\n%s", strings.Join(s.left.notes(), "\n"))
	}
	for _, e := range s.entries {
		e.Rate, e.Timeout = rateFor(len(s.entries), totalRate/2), timeout
	}
	notes := []string{fmt.Sprintf("Took %d of the document's %d operations.", len(s.entries), len(all))}
	return newTraffic(s.entries, slices.Concat(notes, s.guesses, s.left.notes()))
}

// selection is the operations that become traffic.
type selection struct {
	options OpenAPIOptions
	entries map[string]*entry
	taken   names
	guesses []string
	left    omissions
	tries   int
}

func (s *selection) take(op operation, r *request) {
	name := cmp.Or(identifier(op.OperationID, "-"), identifier(op.method+" "+op.path, "-"))
	s.entries[s.taken.unique(name, "-")] = r.entry()
}

func (s *selection) takePicked(all []operation) error {
	picked := map[string]bool{}
	for _, pattern := range s.options.Operations {
		matches := slices.DeleteFunc(slices.Clone(all), func(op operation) bool { return !op.matches(pattern) })
		if len(matches) == 0 {
			return fmt.Errorf("no operation is %q; give an operationId, or a method and a path as in %q", pattern, all[0].String())
		}
		for _, op := range matches {
			if picked[op.String()] {
				continue
			}
			picked[op.String()] = true
			r, err := op.request()
			if err != nil {
				return fmt.Errorf("%s: %w", printable(op.String()), err)
			}
			if r.guessed != nil {
				s.guesses = append(s.guesses, printable(fmt.Sprintf("%s has no example of %s, so check the made-up values.", op, strings.Join(r.guessed, ", "))))
			}
			s.take(op, r)
		}
	}
	return nil
}

func (s *selection) takeReads(all []operation) {
	for _, op := range bestFirst(all) {
		r, reason := s.read(op)
		if reason != "" {
			s.left.add(reason, op.String())
			continue
		}
		s.take(op, r)
	}
}

// bestFirst orders by rank. Within one it takes turns among the API's resources, since each may have other
// dependencies, and begins each with its shortest path.
func bestFirst(all []operation) []operation {
	slices.SortStableFunc(all, func(a, b operation) int {
		return cmp.Or(cmp.Compare(strings.Count(a.path, "{"), strings.Count(b.path, "{")), cmp.Compare(strings.Count(a.path, "/"), strings.Count(b.path, "/")))
	})
	reads := map[string]int{}
	for i, op := range all {
		if op.method == http.MethodGet {
			all[i].turn = reads[op.resource()]
			reads[op.resource()]++
		}
	}
	slices.SortStableFunc(all, func(a, b operation) int { return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.turn, b.turn)) })
	return all
}

// read returns the operation's request, or the reason to leave it out.
func (s *selection) read(op operation) (r *request, reason string) {
	if reason := op.whyNoRead(); reason != "" {
		return nil, reason
	}
	r, err := op.request()
	switch {
	case err != nil:
		return nil, "whose request cannot be written"
	case r.guessed != nil && s.options.Try == nil:
		return nil, "with no example of a required value"
	case len(s.entries) == maxReads:
		return nil, fmt.Sprintf("past the first %d reads (pick with --operation)", maxReads)
	case s.options.Try == nil:
		return r, ""
	case s.tries == maxTries:
		return nil, fmt.Sprintf("past the first %d that were tried (pick with --operation)", maxTries)
	}
	s.tries++
	r.dropUnsetCredentials()
	header := http.Header{}
	for name, value := range r.headers {
		header.Set(name, asSent(value))
	}
	if s.options.Try(asSent(r.address()), header) != nil {
		return nil, "that the service did not answer with success"
	}
	return r, ""
}

// asSent makes the substitutions that a run would.
func asSent(text string) string {
	return substitution.ReplaceAllStringFunc(text, func(found string) string {
		if name, ok := strings.CutPrefix(found, "${env."); ok {
			return os.Getenv(strings.TrimSuffix(name, "}"))
		}
		return strings.NewReplacer("$${", "${", requestID, madeUpUUID).Replace(found)
	})
}

// operation is one method of one path.
type operation struct {
	*openapi3.Operation
	document           *openapi3.T
	item               *openapi3.PathItem
	method, base, path string
	// turn counts the reads of its resource that come before it.
	turn int
}

func operationsOf(document *openapi3.T, base string) (all []operation) {
	items := document.Paths.Map()
	for _, path := range slices.Sorted(maps.Keys(items)) {
		item := items[path]
		if item == nil || !strings.HasPrefix(path, "/") {
			continue
		}
		byMethod := item.Operations()
		for _, method := range slices.Sorted(maps.Keys(byMethod)) {
			op := operation{Operation: byMethod[method], document: document, item: item, method: method, path: path}
			op.base = strings.TrimRight(cmp.Or(base, op.serverPath()), "/")
			all = append(all, op)
		}
	}
	return all
}

func (op operation) String() string { return op.method + " " + op.path }

var serverOrigin = regexp.MustCompile(`^([^/]*:)?//[^/]*|^\{[^/]*`)

// serverPath is the path of the first server. Its host is never used, as that is often production.
func (op operation) serverPath() string {
	servers := op.document.Servers
	if len(op.item.Servers) > 0 {
		servers = op.item.Servers
	}
	if op.Servers != nil && len(*op.Servers) > 0 {
		servers = *op.Servers
	}
	if len(servers) == 0 || servers[0] == nil {
		return ""
	}
	address := servers[0].URL
	for name, variable := range servers[0].Variables {
		if variable != nil {
			address = strings.ReplaceAll(address, "{"+name+"}", variable.Default)
		}
	}
	return "/" + strings.TrimLeft(serverOrigin.ReplaceAllString(address, ""), "./")
}

func (op operation) matches(pattern string) bool {
	method, path, hasMethod := strings.Cut(strings.TrimSpace(pattern), " ")
	if !hasMethod {
		method, path = http.MethodGet, method
	}
	glob := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(strings.ToValidUTF8(strings.TrimSpace(path), "")), `\*`, ".*") + "$")
	return pattern == op.OperationID && pattern != "" ||
		strings.EqualFold(method, op.method) && (glob.MatchString(op.path) || glob.MatchString(op.base+op.path))
}

var (
	// changesState matches what some APIs offer as a GET although it is no read.
	changesState = regexp.MustCompile(`(?i)/(log-?out|sign-?out|delete|remove|reset|restart|shutdown|quit)(/|$)`)
	// aboutService matches the routes that tell of the service itself, and seldom call a dependency.
	aboutService = regexp.MustCompile(`(?i)/(healthz?|livez?|readyz?|ping|metrics|version|docs)/?$`)
)

func (op operation) whyNoRead() string {
	switch {
	case op.method != http.MethodGet, changesState.MatchString(op.path):
		return "that may change something (pick with --operation)"
	case op.Deprecated:
		return "marked as deprecated"
	case op.streams():
		return "with a stream of events (pick with --operation)"
	}
	return ""
}

func (op operation) streams() bool {
	answer := op.Responses.Map()["200"]
	return answer != nil && answer.Value != nil && len(answer.Value.Content) == 1 && answer.Value.Content["text/event-stream"] != nil
}

var resourceInPath = regexp.MustCompile(`^(?:/api|/v\d+)*/([^/]*)`)

func (op operation) resource() string { return resourceInPath.FindStringSubmatch(op.path)[1] }

// rank is lower for the reads that are more likely to work and to call a dependency.
func (op operation) rank() int {
	switch {
	case aboutService.MatchString(op.path), op.resource() == "admin":
		return 2
	case len(op.security()) > 0:
		return 1
	}
	return 0
}
