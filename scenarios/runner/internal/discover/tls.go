package discover

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/chaos/chaos/scenarios/runner/internal/intercept"
)

// Why a relay does not look inside TLS. Each goes after "its calls cannot be read, because".
var (
	errPinned     = errors.New("the service accepts only certificates of its own choice")
	errUnverified = errors.New("its certificate is from no authority that chaos can find")
	errMutual     = errors.New("it asks for a client certificate")
)

// pinningWindow is how soon a caller hangs up if it dislikes a certificate. One that connects ahead of need stays longer.
const pinningWindow = time.Second

// serveTLS stands between the two sides if it can verify the server as the service would. Otherwise the service gets
// the real server, and judges it by itself.
func (r *relay) serveTLS(caller, server *opening) {
	hello := readHello(caller)
	if hello == nil || r.snapshot().Opaque != nil {
		intercept.Join(caller, server)
		return
	}
	name := cmp.Or(hello.ServerName, r.to.Host())
	inner, err := r.verify(server, name, hello.SupportedProtos)
	if err != nil {
		r.note(func(seen *Seen) { seen.Opaque = err })
		if again, err := r.dial(); err == nil {
			intercept.Join(caller, again)
		}
		return
	}

	config := &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := r.network.trust.Load().authority.Issue(name)
		return &certificate, err
	}}
	if agreed := inner.ConnectionState().NegotiatedProtocol; agreed != "" {
		config.NextProtos = []string{agreed}
	}
	began := time.Now()
	caller, server = open(tls.Server(caller, config)), open(inner)
	scheme := sniff(caller, server)
	if inner.ConnectionState().NegotiatedProtocol == "h2" { // Its server speaks first, and has no signature.
		<-caller.arrived
		scheme = schemeOf(caller.first, callerSignatures)
	}
	r.note(func(seen *Seen) {
		seen.learn(scheme, true)
		// A failed handshake is not the only sign, since Node checks the certificate after it.
		if seen.Scheme == "" && time.Since(began) < pinningWindow {
			seen.Opaque = errPinned
		}
	})
	intercept.Join(caller, server)
}

// verify shakes hands with the server, and notes which file holds its authority if the system does not.
func (r *relay) verify(server net.Conn, name string, protocols []string) (*tls.Conn, error) {
	conn := tls.Client(server, &tls.Config{
		ServerName: name, NextProtos: protocols,
		InsecureSkipVerify: true, // VerifyConnection tries each set of authorities.
		VerifyConnection: func(state tls.ConnectionState) error {
			for _, file := range append([]string{""}, r.network.trust.Load().files...) {
				if isSigned(state.PeerCertificates, name, file) {
					r.note(func(seen *Seen) { seen.CA, seen.ServerName = file, name })
					return nil
				}
			}
			return errUnverified
		},
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return nil, errMutual },
	})
	return conn, conn.Handshake()
}

// isSigned checks a chain against the authorities in a file, or against the system's if there is no file.
func isSigned(chain []*x509.Certificate, name, file string) bool {
	options := x509.VerifyOptions{DNSName: name, Intermediates: x509.NewCertPool()}
	for _, certificate := range chain[1:] {
		options.Intermediates.AddCert(certificate)
	}
	if file != "" {
		certificates, _ := os.ReadFile(file) // the service could not have read it either
		options.Roots = x509.NewCertPool()
		options.Roots.AppendCertsFromPEM(certificates)
	}
	_, err := chain[0].Verify(options)
	return err == nil
}

// readHello returns the caller's first message, or nil if it is no hello. The bytes are left to be read again.
func readHello(caller *opening) (hello *tls.ClientHelloInfo) {
	var read bytes.Buffer
	_ = tls.Server(eavesdropper{caller, io.TeeReader(caller, &read)}, &tls.Config{
		GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			hello = info
			return nil, io.EOF
		},
	}).Handshake() // it is cut short on purpose
	caller.unread = append(read.Bytes(), caller.unread...)
	return hello
}

// eavesdropper reads a connection and sends nothing on it.
type eavesdropper struct {
	net.Conn
	source io.Reader
}

func (e eavesdropper) Read(p []byte) (int, error) { return e.source.Read(p) }
func (eavesdropper) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
