//go:build unix

package main

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chaos/chaos/faultproxy"
)

// writeKeyPair leaves cert.pem, key.pem and the ca.pem that signed them in dir.
func writeKeyPair(dir string) error {
	authority, err := faultproxy.NewAuthority()
	if err != nil {
		return err
	}
	pair, err := authority.Issue()
	if err != nil {
		return err
	}
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "ca.pem"), authority.PEM(), 0o600),
		os.WriteFile(filepath.Join(dir, "cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}), 0o600),
		os.WriteFile(filepath.Join(dir, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}

func TestProxyFromAFileIsDrivenByHandOverTLS(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	chaos := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "chaos", append(args, "--token-file", "token")...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GORACE=atexit_sleep_ms=0")
		return cmd
	}
	must(writeKeyPair(dir))
	must(os.WriteFile(filepath.Join(dir, "token"), []byte("\ufeffsesame\r\n"), 0o600))
	must(os.WriteFile(filepath.Join(dir, "proxies.yaml"), []byte("proxies:\n  pay: {tls: true, stub: {status: 200}}\n"), 0o600))

	proxy := chaos("proxy", "proxies.yaml", "--control", "0", "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--write-ca", "proxy-ca.pem")
	output, err := proxy.StdoutPipe()
	must(err)
	must(proxy.Start())
	var listen, control string
	_, err = fmt.Fscanf(bufio.NewReader(output), "proxy pay %s -> stub\ncontrol %s\n", &listen, &control)
	must(err)
	authority, err := os.ReadFile(filepath.Join(dir, "proxy-ca.pem"))
	must(err)
	trust := &tls.Config{RootCAs: x509.NewCertPool()}
	trust.RootCAs.AppendCertsFromPEM(authority)
	caller := http.Client{Transport: &http.Transport{TLSClientConfig: trust}}

	for _, step := range []struct {
		args   []string
		says   string
		status int
	}{
		{[]string{"list"}, "none", 200},
		{[]string{"add", "--error", "500", "--path", "/other", "--header", "X-Team: a"}, "added f1 to pay", 200},
		{[]string{"add", "pay", "--error", "{status: 429, retry_after: 2s}", "--probability", "100%", "--for", "1h"}, "for 1h", 429},
		{[]string{"add", "pey", "--hang"}, `no proxy called "pey"; it has pay`, 429},
		{[]string{"list"}, "when cleared", 429},
		{[]string{"list", "--json"}, `"retry_after":"2s"`, 429},
		{[]string{"clear", "pay", "f1"}, "still on pay", 429},
		{[]string{"clear"}, "cleared from pay", 200},
	} {
		said, _ := chaos(append([]string{"fault", "--control", control, "--ca", "ca.pem"}, step.args...)...).CombinedOutput()
		response, err := caller.Get("https://" + listen)
		must(err)
		response.Body.Close()
		if !strings.Contains(string(said), step.says) || response.StatusCode != step.status {
			t.Fatalf("fault %v: calls get %d, want %d and %q in:\n%s", step.args, response.StatusCode, step.status, step.says, said)
		}
	}
	must(proxy.Process.Signal(syscall.SIGTERM))
	must(proxy.Wait())
}
