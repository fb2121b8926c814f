package control

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/mux"
	"gopkg.in/yaml.v3"

	"github.com/chaos/chaos/faultproxy"
)

type document struct {
	Paths      map[string]map[string]yaml.Node
	Components map[string]map[string]struct{ Properties map[string]yaml.Node }
}

func readDocument(t *testing.T) (d document) {
	r := newRig(t, Options{})
	r.must(yaml.Unmarshal([]byte(r.api("GET /v1/openapi.yaml", "", 200, "")), &d))
	return d
}

func sameNames(t *testing.T, what string, documented, actual []string) {
	t.Helper()
	slices.Sort(documented)
	slices.Sort(actual)
	if !slices.Equal(documented, actual) {
		t.Errorf("%s\ndocumented: %q\nactual:     %q", what, documented, actual)
	}
}

func TestOpenAPIHasExactlyTheRoutes(t *testing.T) {
	var documented, served []string
	for path, item := range readDocument(t).Paths {
		delete(item, "parameters")
		for method := range item {
			documented = append(documented, strings.ToUpper(method)+" "+path)
		}
	}
	err := routes(&Registry{}, Options{}).Walk(func(route *mux.Route, _ *mux.Router, _ []*mux.Route) error {
		path, _ := route.GetPathTemplate()
		methods, err := route.GetMethods()
		served = append(served, strings.Join(methods, ",")+" "+path)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	sameNames(t, "routes", documented, served)
}

func TestOpenAPIHasExactlyTheFields(t *testing.T) {
	d := readDocument(t)
	for name, value := range map[string]any{
		"Problem": problem{}, "ProxyRequest": proxyRequest{}, "Proxy": Proxy{}, "FaultRequest": faultRequest{}, "FaultInForce": Fault{},
		"LeaseRequest": leaseRequest{}, "Renewal": renewal{}, "Activity": activity{}, "Event": event{},
		"Call": faultproxy.Call{}, "Statement": faultproxy.Statement{}, "Hit": faultproxy.Hit{}, "Hold": faultproxy.Hold{},
	} {
		var keys []string
		for field := range reflect.TypeOf(value).Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() && key != "-" {
				keys = append(keys, key)
			}
		}
		sameNames(t, name, slices.Collect(maps.Keys(d.Components["schemas"][name].Properties)), keys)
	}
	for _, ref := range regexp.MustCompile(`"#/components/(\w+)/(\w+)"`).FindAllStringSubmatch(string(openAPI), -1) {
		if _, ok := d.Components[ref[1]][ref[2]]; !ok {
			t.Errorf("%s refers to nothing", ref[0])
		}
	}
}
