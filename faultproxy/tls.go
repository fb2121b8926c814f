package faultproxy

import "errors"

// TLS says how a proxy serves TLS. The zero value serves certificates signed by the proxy's [Authority], for
// loopback, the authority's hosts, and whatever name a caller asks for.
type TLS struct {
	Enabled  *bool  `yaml:"enabled" chaos:"short" doc:"Whether to serve TLS. The default is true."`
	Cert     string `yaml:"cert" doc:"A PEM certificate file to serve in place of one from the run's authority."`
	Key      string `yaml:"key" doc:"The PEM key file of cert."`
	ClientCA string `yaml:"client_ca" doc:"Require client certificates signed by an authority in this PEM file."`
}

// Validate requires a certificate and its key together.
func (t TLS) Validate() error { return validateKeyPair(t.Cert, t.Key) }

// UpstreamTLS says how a proxy speaks TLS to its upstream. The zero value verifies it against the system's
// authorities and the proxy's own.
type UpstreamTLS struct {
	CA         string `yaml:"ca" doc:"Verify the upstream against the authorities in this PEM file only."`
	Cert       string `yaml:"cert" doc:"A PEM client certificate file to show the upstream."`
	Key        string `yaml:"key" doc:"The PEM key file of cert."`
	ServerName string `yaml:"server_name" doc:"The name to ask for and verify. The default is the upstream's host."`
	Insecure   bool   `yaml:"insecure" doc:"Do not verify the upstream."`
}

// Validate requires a certificate and its key together.
func (t UpstreamTLS) Validate() error {
	if t.Insecure && t.CA != "" {
		return errors.New("insecure turns verification off, so ca would be ignored; remove one")
	}
	return validateKeyPair(t.Cert, t.Key)
}

func validateKeyPair(cert, key string) error {
	if (cert == "") != (key == "") {
		return errors.New("give both cert and key, or neither")
	}
	return nil
}
