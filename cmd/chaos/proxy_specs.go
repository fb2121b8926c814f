package main

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/control"
	"github.com/chaos/chaos/scenarios"
)

// specs are the proxies of the file, if there is one, and then those of --proxy.
func (f *proxyFlags) specs(args []string) (specs []control.Spec, err error) {
	if len(args) > 0 {
		if specs, err = f.fileSpecs(args[0]); err != nil {
			return nil, err
		}
	}
	for _, text := range f.proxies {
		parts := strings.SplitN(text, "=", 3)
		if len(parts) != 3 {
			// The text is not repeated, as a URL in it may hold a password.
			return nil, fmt.Errorf("--proxy takes NAME=LISTEN=UPSTREAM, such as payments=127.0.0.1:9001=http://127.0.0.1:8080, and one has %d of the 3 parts", len(parts))
		}
		specs = append(specs, control.Spec{Name: parts[0], Config: faultproxy.Config{Listen: listenAddress(parts[1]), Upstream: parts[2]}})
	}
	return specs, nil
}

// listenAddress puts a bare port on loopback.
func listenAddress(text string) string {
	if _, err := strconv.Atoi(text); err == nil {
		return "127.0.0.1:" + text
	}
	return text
}

func (f *proxyFlags) fileSpecs(path string) ([]control.Spec, error) {
	file, err := scenarios.Load(path, scenarios.Options{Vars: f.vars})
	if err == nil {
		err = f.vars.checkUsed(file)
	}
	if err != nil {
		return nil, err
	}
	scenario, err := file.Resolve(nil)
	if err != nil {
		return nil, err
	}
	inRun, err := file.Resolve(otherRunValues(file, scenario))
	if err != nil {
		return nil, err
	}
	var specs []control.Spec
	for i, proxy := range scenario.Proxies {
		if proxy.Remote != nil {
			continue
		}
		if !reflect.DeepEqual(proxy.Config, inRun.Proxies[i].Config) {
			return nil, fmt.Errorf("%s: proxy %s uses a value that only `chaos run` has, such as ${port.NAME}; write it out, or use ${var.NAME} or ${env.NAME}", path, proxy.Name)
		}
		specs = append(specs, control.Spec{Name: proxy.Name, Config: proxy.Config})
	}
	if len(specs) == 0 {
		return nil, fmt.Errorf("%s has no proxy with an upstream, a stub or forward to run", path)
	}
	if f.seed == 0 && scenario.Seed != nil {
		f.seed = *scenario.Seed
	}
	return specs, nil
}

// otherRunValues differ from the loader's stand-ins, so that a setting that depends on one shows by changing.
func otherRunValues(file *scenarios.File, scenario *scenarios.Scenario) map[string]string {
	const port, addr = "61234", "127.0.0.2:61234"
	values := map[string]string{"alerts.url": "http://" + addr, "run.id": "other", "run.dir": "other", "tls.ca": "other"}
	for _, name := range file.Ports() {
		values["port."+name] = port
	}
	for _, proxy := range scenario.Proxies {
		key := "proxy." + proxy.Name
		values[key+".url"], values[key+".addr"], values[key+".port"] = "http://"+addr, addr, port
	}
	return values
}
