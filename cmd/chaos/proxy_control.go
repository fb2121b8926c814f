package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/chaos/chaos/cmd/chaos/internal/ui"
	"github.com/chaos/chaos/faultproxy/control"
)

const controlOff = "off"

// controlFlags say how the control API is served.
type controlFlags struct {
	addr      string
	tokenFile string
	open      bool
	hosts     []string
	cert, key string
	ui        bool

	// panel is what the page shows beside its switches, if anything.
	panel ui.Panel
	// movable means that nobody asked for the control API's address, so another will do if it is taken.
	movable bool
}

func (f *controlFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.addr, "control", "", "serve the control API at `ADDR`, or 'off' (default "+control.DefaultAddr+")")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the token in `FILE` (default: the one in CHAOS_TOKEN, if set)")
	flags.BoolVar(&f.open, "open", false, "let anyone who can reach the control API use it without a token")
	flags.StringArrayVar(&f.hosts, "allow-host", nil, "a host `NAME` that a control API without a token answers to (repeatable)")
	flags.StringVar(&f.cert, "tls-cert", "", "serve the control API over HTTPS with the PEM certificate in `FILE`")
	flags.StringVar(&f.key, "tls-key", "", "the PEM key `FILE` of --tls-cert")
	flags.BoolVar(&f.ui, "ui", false, "serve a page with switches for faults, and live charts")
}

func (f *controlFlags) options(hasProxies bool) (o control.Options, err error) {
	if f.addr == controlOff && (f.ui || !hasProxies) {
		return o, errors.New("--control off needs a FILE or --proxy, and excludes --ui")
	}
	f.movable = f.addr == "" && hasProxies
	o = control.Options{Addr: listenAddress(f.addr), Open: f.open, Hosts: f.hosts}
	if o.Token, err = readToken(f.tokenFile); err != nil {
		return o, err
	}
	if f.open && o.Token != "" {
		return o, errors.New("--open means no token, and there is one in CHAOS_TOKEN or --token-file; remove one of the two")
	}
	if (f.cert == "") != (f.key == "") {
		return o, errors.New("give both --tls-cert and --tls-key, or neither")
	}
	if f.cert != "" {
		pair, err := tls.LoadX509KeyPair(f.cert, f.key)
		if err != nil {
			return o, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		o.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	return o, nil
}

func (f *controlFlags) serve(cmd *cobra.Command, registry *control.Registry, o control.Options) (*control.Server, error) {
	if f.ui {
		ui.Mount(&o, f.panel)
	}
	server, err := control.Serve(registry, o)
	if _, taken := errors.AsType[*net.OpError](err); taken && f.movable {
		cmd.PrintErrf("chaos: %s is taken, so the control API is on a free port\n", cmp.Or(o.Addr, control.DefaultAddr))
		o.Addr = "127.0.0.1:0"
		return control.Serve(registry, o)
	}
	return server, err
}

// readToken reads the file or, without one, CHAOS_TOKEN. No flag takes the token itself, as others can see flags.
func readToken(file string) (string, error) {
	token := os.Getenv("CHAOS_TOKEN")
	if file != "" {
		text, err := os.ReadFile(file)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		token = strings.TrimPrefix(string(text), "\ufeff")
	}
	token = strings.TrimSpace(token)
	if file != "" && token == "" {
		return "", fmt.Errorf("--token-file: %s is empty", file)
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", errors.New("the token must be one line of printable ASCII")
	}
	return token, nil
}
