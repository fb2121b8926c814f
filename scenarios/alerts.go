package scenarios

import (
	"errors"
	"fmt"
)

// Alerts tells where the built-in receiver listens and which servers to read.
type Alerts struct {
	Listen       string            `yaml:"listen" doc:"The receiver's host:port. The default is a free loopback port."`
	Alertmanager string            `yaml:"alertmanager" doc:"The URL of an Alertmanager to read."`
	Prometheus   string            `yaml:"prometheus" doc:"The URL of a Prometheus to read and to query."`
	Headers      map[string]string `yaml:"headers" doc:"Headers to send to both, such as Authorization."`
}

// validate requires usable addresses.
func (a Alerts) validate() error {
	problems := []error{
		checkURL("alertmanager", a.Alertmanager, "http", "https"),
		checkURL("prometheus", a.Prometheus, "http", "https"),
		checkHeaders(a.Headers),
	}
	if a.Listen != "" && !isHostPort(a.Listen, 0) {
		problems = append(problems, fmt.Errorf("listen %q is not a host:port, such as 127.0.0.1:9095", a.Listen))
	}
	if len(a.Headers) > 0 && a.Alertmanager == "" && a.Prometheus == "" {
		problems = append(problems, errors.New("headers are sent to alertmanager and prometheus, and neither is given"))
	}
	return errors.Join(problems...)
}
