package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/chaos/chaos/faultproxy/control"
)

// faultFlags say which control APIs `chaos fault` drives.
type faultFlags struct {
	controls  []string
	tokenFile string
	ca        string
}

func newFaultCommand() *cobra.Command {
	var f faultFlags
	cmd := &cobra.Command{
		Use:   "fault",
		Short: "Add, list and clear faults on a running 'chaos proxy'",
		Example: `  chaos fault add payments --latency 300ms --for 30s
  chaos fault list
  chaos fault clear`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	flags := cmd.PersistentFlags()
	flags.StringSliceVar(&f.controls, "control", nil, "the control API's `URL`; repeat it for several (default: CHAOS_CONTROL, or "+control.DefaultAddr+")")
	flags.StringVar(&f.tokenFile, "token-file", "", "send the token in `FILE` (default: the one in CHAOS_TOKEN)")
	flags.StringVar(&f.ca, "ca", "", "trust only the authorities in this PEM `FILE`")
	cmd.AddCommand(newFaultAddCommand(&f), newFaultListCommand(&f), newFaultClearCommand(&f))
	return cmd
}

// controlled is a control API and the proxies that it had when it was asked.
type controlled struct {
	*control.Client
	proxies []control.Proxy
}

// each calls use for every control API, with all its proxies or only the one named. One failure does not stop the others.
func (f *faultFlags) each(cmd *cobra.Command, proxy string, use func(controlled) error) error {
	clients, err := f.clients()
	if err != nil {
		return err
	}
	var failures []error
	for _, client := range clients {
		proxies, err := client.Proxies(cmd.Context())
		if err == nil {
			proxies, err = named(proxies, proxy)
		}
		if err == nil {
			err = use(controlled{client, proxies})
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", client.URL(), err))
		}
	}
	return faultFailure(errors.Join(failures...))
}

func (f *faultFlags) clients() ([]*control.Client, error) {
	token, err := readToken(f.tokenFile)
	if err != nil {
		return nil, err
	}
	if len(f.controls) == 0 {
		f.controls = strings.Split(cmp.Or(os.Getenv("CHAOS_CONTROL"), control.DefaultAddr), ",")
	}
	clients := make([]*control.Client, len(f.controls))
	for i, address := range f.controls {
		if clients[i], err = control.NewClient(listenAddress(strings.TrimSpace(address)), token, f.ca); err != nil {
			return nil, err
		}
	}
	return clients, nil
}

// faultFailure keeps every part of a joined error, whichever of them decides the exit code.
func faultFailure(err error) error {
	_, misused := errors.AsType[exitError](err)
	switch {
	case err == nil:
		return nil
	case misused, errors.Is(err, control.ErrInvalid), errors.Is(err, control.ErrNotFound):
		return withExit(exitUsage, err)
	}
	return withExit(exitInconclusive, err)
}

func named(proxies []control.Proxy, name string) ([]control.Proxy, error) {
	if name == "" {
		return proxies, nil
	}
	i := slices.IndexFunc(proxies, func(p control.Proxy) bool { return p.Name == name })
	if i < 0 {
		return nil, withExit(exitUsage, fmt.Errorf("there is no proxy called %q; it has %s", name, proxyNames(proxies)))
	}
	return proxies[i : i+1], nil
}

func proxyNames(proxies []control.Proxy) string {
	var names []string
	for _, proxy := range proxies {
		names = append(names, proxy.Name)
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

// argument is the positional argument at i, or "".
func argument(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}
