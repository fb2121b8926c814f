package plan

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/chaos/chaos/scenarios"
)

// resolveSymbolically resolves a file with values that are valid where they stand and easy to find again.
// The replacer turns them back into substitutions, so that a plan shows no port that a run would not use.
func resolveSymbolically(file *scenarios.File) (*scenarios.Scenario, *strings.Replacer, error) {
	s, err := file.Resolve(nil)
	if err != nil {
		return nil, nil, err
	}
	values := map[string]string{}
	var pairs []string
	symbol := func(key, value string) {
		values[key] = value
		pairs = append(pairs, value, "${"+key+"}")
	}
	source, last := file.Source(), 61000
	port := func() string {
		for last++; bytes.Contains(source, []byte(strconv.Itoa(last))); last++ {
			continue
		}
		return strconv.Itoa(last)
	}

	for _, name := range file.Ports() {
		symbol("port."+name, port())
	}
	for _, p := range s.Proxies {
		number := port()
		symbol("proxy."+p.Name+".url", p.URLAt("127.0.0.1:"+number))
		symbol("proxy."+p.Name+".addr", "127.0.0.1:"+number)
		symbol("proxy."+p.Name+".port", number)
	}
	symbol("alerts.url", "http://127.0.0.1:"+port())
	for _, key := range []string{"run.id", "run.dir", "tls.ca"} {
		symbol(key, "/"+key+"-"+port())
	}
	s, err = file.Resolve(values)
	return s, strings.NewReplacer(pairs...), err
}
