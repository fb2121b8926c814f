package intercept

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"software.sslmate.com/src/go-pkcs12"
)

// systemBundles are where the usual Linux systems keep their authorities.
var systemBundles = []string{
	"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
}

// bundleVariables name a file of all the authorities to trust: for OpenSSL and Go, Python's requests, curl, the AWS
// SDKs, gRPC and Node.
var bundleVariables = []string{
	"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH", "NODE_EXTRA_CA_CERTS",
}

// Trust is the authorities that a program trusts.
type Trust struct{ bundle []byte }

// AuthorityFiles are the files of authorities that a program's variables name. Relative names start from dir.
func AuthorityFiles(env map[string]string, dir string) (files []string) {
	for _, name := range bundleVariables {
		if file := cmp.Or(env[name], os.Getenv(name)); filepath.IsAbs(file) {
			files = append(files, file)
		} else if file != "" {
			files = append(files, filepath.Join(dir, file))
		}
	}
	return files
}

// TrustOf returns the system's authorities, and those of [AuthorityFiles].
func TrustOf(env map[string]string, dir string) Trust {
	var t Trust
	for _, file := range slices.Concat(systemBundles, AuthorityFiles(env, dir)) {
		certificates, _ := os.ReadFile(file) // the program could not have read it either
		t = t.With(certificates)
	}
	return t
}

// With adds the authorities of a PEM text. It leaves out anything else, such as a key.
func (t Trust) With(certificates []byte) Trust {
	bundle := bytes.Clone(t.bundle)
	for block, rest := pem.Decode(certificates); block != nil; block, rest = pem.Decode(rest) {
		if encoded := pem.EncodeToMemory(block); block.Type == "CERTIFICATE" && !bytes.Contains(bundle, encoded) {
			bundle = append(bundle, encoded...)
		}
	}
	return Trust{bundle}
}

// PEM is the authorities as one file.
func (t Trust) PEM() []byte { return t.bundle }

// Install writes the authorities to files whose names begin with path, and returns the variables that make a
// program trust them. env is what the program would get otherwise.
func (t Trust) Install(path string, env map[string]string) (map[string]string, error) {
	var certificates []*x509.Certificate
	for block, rest := pem.Decode(t.bundle); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	store, err := pkcs12.Passwordless.EncodeTrustStore(certificates, "")
	if err != nil {
		return nil, err
	}
	const java = "JAVA_TOOL_OPTIONS"
	variables := map[string]string{
		java: strings.TrimSpace(fmt.Sprintf(`%s -Djavax.net.ssl.trustStore="%s.p12"`, cmp.Or(env[java], os.Getenv(java)), path)),
	}
	for _, name := range bundleVariables {
		variables[name] = path + ".pem"
	}
	return variables, cmp.Or(os.WriteFile(path+".pem", t.bundle, 0o644), os.WriteFile(path+".p12", store, 0o644))
}
