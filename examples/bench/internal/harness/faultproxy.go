//go:build linux

package harness

import (
	"encoding/json"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/chaos/chaos/faultproxy"
)

// serveCommand makes the benchmark program serve as faultproxy, so that this too has a process to itself.
const serveCommand = "faultproxy"

// Faultproxy is our proxy, for an upstream with the given scheme. Its API takes a list of faults in JSON.
func Faultproxy(name, scheme string, tls *faultproxy.TLS) Program {
	return Program{Name: name, Controlled: true, Command: func(p *Process) ([]string, string) {
		config, _ := json.Marshal(faultproxy.Config{Listen: p.Addr, Upstream: scheme + "://" + p.Upstream, TLS: tls}) // it has only strings
		return []string{"/proc/self/exe", serveCommand, p.Config, p.Control}, string(config)
	}}
}

func serveFaultproxy(configFile, control string) error {
	text, err := os.ReadFile(configFile)
	if err != nil {
		return err
	}
	var config faultproxy.Config
	if err := json.Unmarshal(text, &config); err != nil {
		return err
	}
	// As in a run, every call is scanned for request ids, kept, and shown to an observer.
	var reports atomic.Int64
	config.Marker, config.Observer = "c4a05f1e", func(faultproxy.Call) { reports.Add(1) }
	proxy, err := faultproxy.Start(config)
	if err != nil {
		return err
	}
	return http.ListenAndServe(control, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var faults []faultproxy.Fault
		err := json.NewDecoder(r.Body).Decode(&faults)
		if err == nil {
			err = proxy.SetFaults(faults...)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}))
}
