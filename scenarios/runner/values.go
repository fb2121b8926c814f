package runner

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/chaos/chaos/assert"
	"github.com/chaos/chaos/assert/history"
	"github.com/chaos/chaos/faultproxy"
	"github.com/chaos/chaos/faultproxy/secret"
	"github.com/chaos/chaos/scenarios"
	"github.com/chaos/chaos/scenarios/runner/internal/process"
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
	dir, err := os.MkdirTemp("", "chaos-")
	if err != nil {
		return fmt.Errorf("making the run's scratch folder: %w", err)
	}
	cleanup, err := process.RemoveAtDeath(dir)
	s.teardown = append(s.teardown, func() error {
		defer cleanup.Cancel()
		return os.RemoveAll(dir)
	})
	if err != nil {
		return err
	}
	s.values["run.dir"] = dir

	s.atClose(s.ports.Release)
	for _, name := range s.file.Ports() {
		s.values["port."+name], err = s.ports.Reserve(loopback)
		if err != nil {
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
	if s.discovering == nil && !s.file.UsesTLS() && !slices.ContainsFunc(s.scenario.Proxies, func(p scenarios.Proxy) bool { return p.TLS != nil || p.Intercepts != "" }) {
		return nil
	}
	s.authority, err = faultproxy.NewAuthority(s.advertised(s.bindHost()))
	if err != nil {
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
	s.masked, _, err = s.resolveMasked()
	if err != nil {
		return err
	}
	s.redactor.Set(secrets, checkedTexts(s.masked.Expectations()))
	var values map[string]string
	s.masked, values, err = s.resolveMasked()
	if err != nil {
		return err
	}
	s.dropShortSecrets(values)
	s.recorder.Update(func(h *history.History) { h.Values = values })
	return nil
}

// resolveMasked makes the scenario from masked values, and returns those too.
func (s *Session) resolveMasked() (*scenarios.Scenario, map[string]string, error) {
	values := map[string]string{}
	maps.Copy(values, s.file.Values())
	maps.Copy(values, s.values)
	for name, value := range values {
		isSetting := strings.HasPrefix(name, "var.") || strings.HasPrefix(name, "env.")
		if !isSetting && !strings.HasSuffix(name, ".url") {
			continue
		}
		// A mask may not fit where the value stands, as in a duration or in place of a host.
		fitted := s.setFirstThatFits(values, name, s.recorder.Redact(value), secret.Masker{}.Hide("", value))
		if _, captured := s.values[name]; captured && isSetting && !fitted {
			delete(values, name)
		}
	}
	scenario, err := s.file.Resolve(values)
	return scenario, values, err
}

// setFirstThatFits gives a value the first of its masked forms with which the scenario still loads.
// It reports false if it had to leave a secret in place.
func (s *Session) setFirstThatFits(values map[string]string, name string, forms ...string) bool {
	original := values[name]
	for i, form := range forms {
		if form == original {
			values[name] = original
			return i == 0
		}
		values[name] = form
		if _, err := s.file.Resolve(values); err == nil {
			return true
		}
	}
	values[name] = original
	return false
}

// dropShortSecrets takes out the captured values that were too short to mask, unless a check needs them.
func (s *Session) dropShortSecrets(values map[string]string) {
	maps.DeleteFunc(values, func(name, value string) bool {
		return strings.HasPrefix(name, "var.") && s.values[name] == value && !s.neededByChecks(values, name)
	})
}

func (s *Session) neededByChecks(values map[string]string, name string) bool {
	without := maps.Clone(values)
	delete(without, name)
	scenario, err := s.file.Resolve(without)
	return err != nil || !reflect.DeepEqual(scenario.Expectations(), s.masked.Expectations())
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
		decoder := json.NewDecoder(strings.NewReader(string(encoded)))
		decoder.UseNumber()
		for {
			token, err := decoder.Token()
			if err != nil {
				break
			}
			if text, ok := token.(string); ok {
				texts = append(texts, text)
			} else if number, ok := token.(json.Number); ok && len(number) > len("200") { // not a status or a count
				texts = append(texts, number.String())
			}
		}
	}
	return texts
}
