package faultproxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"slices"
	"time"
)

const (
	day          = 24 * time.Hour
	certLifetime = 365 * day // outlasts a standing proxy, and is under the 398 days that browsers allow
)

// Authority is a throw-away certificate authority. Its key exists only in memory.
type Authority struct {
	root  tls.Certificate
	hosts []string
}

// NewAuthority makes an authority. The certificates that proxies get from it are valid for loopback and for hosts,
// which are names or IP addresses.
func NewAuthority(hosts ...string) (*Authority, error) {
	root, err := sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "chaos authority " + rand.Text()[:8]},
		NotBefore:             time.Now().Add(-7 * day),
		NotAfter:              time.Now().Add(certLifetime),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageCRLSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}, nil)
	if err != nil {
		return nil, err
	}
	return &Authority{root, slices.Concat([]string{"localhost", "127.0.0.1", "::1"}, hosts)}, nil
}

// PEM is the authority's certificate, for a target to trust.
func (a *Authority) PEM() []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Leaf.Raw})
}

// Pool holds the authority's certificate alone, for [tls.Config.RootCAs].
func (a *Authority) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.root.Leaf)
	return pool
}

// Issue makes a certificate, good for a server or a client, for loopback, the authority's hosts and these.
func (a *Authority) Issue(hosts ...string) (tls.Certificate, error) {
	return a.issue(slices.Concat(a.hosts, hosts), time.Now().Add(certLifetime))
}

func (a *Authority) issue(hosts []string, expiry time.Time) (tls.Certificate, error) {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "chaos proxy"},
		NotBefore:   a.root.Leaf.NotBefore,
		NotAfter:    expiry,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else if host != "" {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return sign(template, &a.root)
}

// sign makes a key and its certificate, which is self-signed if there is no parent.
func sign(template *x509.Certificate, parent *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("making a key: %w", err)
	}
	if parent == nil {
		parent = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent.Leaf, key.Public(), parent.PrivateKey)
	if err != nil {
		return tls.Certificate{}, fmt.Errorf("making a certificate: %w", err)
	}
	leaf, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}
