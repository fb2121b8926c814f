package runner

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/web"
)

// bindings are the values that a run gives to substitutions, and the scenario that results.
type bindings struct {
	values   map[string]string
	captured []string
	scenario *scenarios.Scenario
	// masked is the scenario as it is judged: with the masked values, to match the masked history.
	masked    *scenarios.Scenario
	authority *faultproxy.Authority
	// trust adds the run's authority to the system's.
	trust *tls.Config
}

func (s *Session) bindRunValues() error {
	s.values = map[string]string{"run.id": s.recorder.RunID()}
	if err := s.resolve(); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "chaos-")
	if err != nil {
		return fmt.Errorf("making the run's scratch folder: %w", err)
	}
	s.teardown = append(s.teardown, func() error { return os.RemoveAll(dir) })
	s.values["run.dir"] = dir

	s.atClose(s.ports.Release)
	for _, name := range s.file.Ports() {
		if s.values["port."+name], err = s.ports.Reserve(loopback); err != nil {
			return err
		}
	}
	if err := s.makeAuthority(filepath.Join(dir, "ca.pem")); err != nil {
		return fmt.Errorf("making the run's certificate authority: %w", err)
	}
	s.web = web.NewClient(s.trust)
	s.atClose(s.web.Close)
	return s.resolve()
}

func (s *Session) makeAuthority(path string) (err error) {
	if !s.file.UsesTLS() && !slices.ContainsFunc(s.scenario.Proxies, func(p scenarios.Proxy) bool { return p.TLS != nil }) {
		return nil
	}
	if s.authority, err = faultproxy.NewAuthority(s.advertised(s.bindHost())); err != nil {
		return err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		return err
	}
	roots.AppendCertsFromPEM(s.authority.PEM())
	s.trust, s.values["tls.ca"] = &tls.Config{RootCAs: roots}, path
	return os.WriteFile(path, s.authority.PEM(), 0o644)
}

// resolve makes the scenario again from the values known so far.
func (s *Session) resolve() error {
	scenario, err := s.file.Resolve(s.values)
	if err != nil {
		return err
	}
	s.scenario = scenario
	secrets := slices.Concat(scenario.Secrets(), s.captured, []string{os.Getenv("CHAOS_TOKEN")})
	// What checks still say once every secret is masked, they spell out themselves.
	s.redactor.Set(secrets, nil)
	if s.masked, err = s.file.Resolve(s.maskedValues()); err != nil {
		return err
	}
	s.redactor.Set(secrets, checkedTexts(s.masked.Expectations()))
	values := s.maskedValues()
	s.recorder.Update(func(h *history.History) { h.Values = values })
	s.masked, err = s.file.Resolve(values)
	return err
}

func (s *Session) maskedValues() map[string]string {
	values := map[string]string{}
	maps.Copy(values, s.file.Values())
	maps.Copy(values, s.values)
	for name, value := range values {
		values[name] = s.recorder.Redact(value)
	}
	return values
}

func (s *Session) expectations() []assert.Expectation { return slices.Clone(s.masked.Expectations()) }

// checkedTexts lists the texts that checks compare with what the run records.
func checkedTexts(expect []assert.Expectation) (texts []string) {
	for _, e := range expect {
		switch e.Check.(type) {
		case *assert.Metric, *assert.Command: // Their texts are sent, not compared, and may be credentials.
			continue
		}
		encoded, _ := json.Marshal(e.Check) // What was read from YAML has a JSON form.
		for decoder := json.NewDecoder(strings.NewReader(string(encoded))); ; {
			token, err := decoder.Token()
			if err != nil {
				break
			}
			if text, ok := token.(string); ok {
				texts = append(texts, text)
			}
		}
	}
	return texts
}
